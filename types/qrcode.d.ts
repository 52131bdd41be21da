// The type names are those of `@types/qrcode`, so that imports of them keep working.

/// <reference types="node" />

import type { CallOptions } from '../index.js';

export type QRCodeErrorCorrectionLevel =
  'L' | 'M' | 'Q' | 'H' | 'low' | 'medium' | 'quartile' | 'high';
export type QRCodeMaskPattern = 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7;
export type QRCodeToSJISFunc = (character: string) => number | undefined;
export type QRCodeSegmentMode = 'numeric' | 'alphanumeric' | 'byte' | 'kanji';
export type QRCodeDataURLType = 'image/png' | 'image/jpeg' | 'image/webp' | 'png' | 'svg';
export type QRCodeStringType = 'utf8' | 'svg' | 'terminal';
export type QRCodeFileType = 'png' | 'svg' | 'utf8' | 'txt';
export type QRCodeBufferType = 'png' | 'svg';
export type QRCodeFileStreamType = 'png';

type Bytes = ArrayBufferView | ArrayBufferLike | readonly number[];

export interface QRCodeNumericSegment {
  mode: 'numeric';
  data: string | number;
}
export interface QRCodeAlphanumericSegment {
  mode: 'alphanumeric';
  data: string;
}
export interface QRCodeByteSegment {
  mode: 'byte';
  data: string | Bytes;
}
export interface QRCodeKanjiSegment {
  mode: 'kanji';
  data: string;
}
/** Data to encode in one mode. Without a `mode`, the densest that can hold it is used. */
export type QRCodeSegment =
  | QRCodeNumericSegment
  | QRCodeAlphanumericSegment
  | QRCodeByteSegment
  | QRCodeKanjiSegment
  | { mode?: undefined; data: string | number | Bytes };

/** A text, which is split into the shortest mix of modes, or segments, which are kept as given. */
type Content = string | ReadonlyArray<string | QRCodeSegment | GeneratedQRCodeSegment>;

export interface QRCodeOptions {
  /** Default: `M`. */
  errorCorrectionLevel?: QRCodeErrorCorrectionLevel | ErrorCorrectionLevel | undefined;
  /** 1 to 40. Default: the smallest that fits. */
  version?: number | undefined;
  /** Default: the one that is easiest to scan. */
  maskPattern?: QRCodeMaskPattern | undefined;
  /** Turns on kanji mode for this call. See `nexus-parallel/qrcode/helper/to-sjis`. */
  toSJISFunc?: QRCodeToSJISFunc | undefined;
}

export interface QRCodeRenderersOptions extends QRCodeOptions, CallOptions {
  /** The quiet zone in modules, up to 1,000. Default: 4. */
  margin?: number | undefined;
  /** Pixels a module. Default: 4. */
  scale?: number | undefined;
  /** The image's side in pixels, up to 16,384. Overrides `scale`. */
  width?: number | undefined;
  /** Hex RGB, RGBA, RRGGBB or RRGGBBAA. Default: black on white. */
  color?: { dark?: string | undefined; light?: string | undefined } | undefined;
}

interface PngOptions extends QRCodeRenderersOptions {
  rendererOpts?:
    | {
        /** Compress with zlib at this level, 0 to 9, in place of the faster default. */
        deflateLevel?: number | undefined;
        /** 8-bit grey (0), RGB (2), grey with alpha (4) or RGBA (6). Default: a palette. */
        colorType?: 0 | 2 | 4 | 6 | undefined;
        /** Accepted, and without effect. */
        deflateStrategy?: number | undefined;
        /** Accepted, and without effect. */
        quality?: number | undefined;
      }
    | undefined;
}

export interface QRCodeToDataURLOptions extends PngOptions {
  /** `svg` gives SVG. Every other type gives PNG, as in `qrcode` on a server. */
  type?: QRCodeDataURLType | undefined;
}
export interface QRCodeToBufferOptions extends PngOptions {
  type?: QRCodeBufferType | undefined;
}
export interface QRCodeToFileOptions extends PngOptions {
  /** Default: by the file's extension, and else PNG. */
  type?: QRCodeFileType | undefined;
}
export interface QRCodeToFileStreamOptions extends PngOptions {
  type?: QRCodeFileStreamType | undefined;
}
export interface QRCodeToStringOptions extends QRCodeRenderersOptions {
  /** Default: `utf8`. */
  type?: QRCodeStringType | undefined;
  /** With `terminal`: half the size, in block characters. */
  small?: boolean | undefined;
  /** With `terminal` and `small`: swaps the colours. */
  inverse?: boolean | undefined;
}
export type QRCodeToDataURLOptionsJpegWebp = QRCodeToDataURLOptions;
export type QRCodeToDataURLOptionsOther = QRCodeToDataURLOptions;
export type QRCodeToStringOptionsTerminal = QRCodeToStringOptions;
export type QRCodeToStringOptionsOther = QRCodeToStringOptions;
export type QRCodeToFileOptionsPng = QRCodeToFileOptions;
export type QRCodeToFileOptionsOther = QRCodeToFileOptions;

export interface ErrorCorrectionLevel {
  /** L is 1, M 0, Q 3 and H 2. */
  bit: number;
}

export type ModeId = 'Numeric' | 'Alphanumeric' | 'Byte' | 'Kanji';
export interface Mode<Id extends ModeId = ModeId> {
  id: Id;
  bit: number;
  /** The bits of a segment's length field in versions 1–9, 10–26 and 27–40. */
  ccBits: readonly number[];
}

export interface DataSegment {
  getLength(): number;
  getBitsLength(): number;
}
export interface NumericData extends DataSegment {
  mode: Mode<'Numeric'>;
  data: string;
}
export interface AlphanumericData extends DataSegment {
  mode: Mode<'Alphanumeric'>;
  data: string;
}
export interface ByteData extends DataSegment {
  mode: Mode<'Byte'>;
  data: Uint8Array;
}
export interface KanjiData extends DataSegment {
  mode: Mode<'Kanji'>;
  data: string;
}
export type GeneratedQRCodeSegment = NumericData | AlphanumericData | ByteData | KanjiData;

export interface BitMatrix {
  /** Modules along a side. */
  size: number;
  /** 1 for dark and 0 for light, row by row. */
  data: Uint8Array;
  /** 1 where a module belongs to a fixed pattern and holds no data. */
  reservedBit: Uint8Array;
  get(row: number, column: number): number;
  set(row: number, column: number, value: number | boolean, reserved?: boolean): void;
  xor(row: number, column: number, value: number | boolean): void;
  isReserved(row: number, column: number): number;
}

export interface QRCode {
  modules: BitMatrix;
  version: number;
  errorCorrectionLevel: ErrorCorrectionLevel;
  maskPattern: QRCodeMaskPattern;
  segments: GeneratedQRCodeSegment[];
}

/** What `toCanvas` needs of a canvas. */
export interface Canvas {
  width: number;
  height: number;
  style?: object;
  // biome-ignore lint/suspicious/noExplicitAny: each canvas library has its own context type
  getContext(type: '2d'): any;
}

type Callback<Value> = (error: Error | null | undefined, value: Value) => void;

/** Encodes a symbol without drawing it. Synchronous. */
export function create(text: Content, options?: QRCodeOptions | null): QRCode;

/** Draws a `data:` URL, off the main thread. */
export function toDataURL(text: Content, callback: Callback<string>): void;
export function toDataURL(
  text: Content,
  options: QRCodeToDataURLOptions | undefined,
  callback: Callback<string>,
): void;
export function toDataURL(text: Content, options?: QRCodeToDataURLOptions): Promise<string>;

/** Draws an image file in memory, off the main thread. */
export function toBuffer(text: Content, callback: Callback<Buffer>): void;
export function toBuffer(
  text: Content,
  options: QRCodeToBufferOptions | undefined,
  callback: Callback<Buffer>,
): void;
export function toBuffer(text: Content, options?: QRCodeToBufferOptions): Promise<Buffer>;

/** Draws text or SVG. The promise form works off the main thread; a callback is called at once. */
// biome-ignore-start lint/suspicious/noShadowRestrictedNames: the name is `qrcode`'s
export function toString(text: Content, callback: Callback<string>): void;
export function toString(
  text: Content,
  options: QRCodeToStringOptions | undefined,
  callback: Callback<string>,
): void;
export function toString(text: Content, options?: QRCodeToStringOptions): Promise<string>;
// biome-ignore-end lint/suspicious/noShadowRestrictedNames: the name is `qrcode`'s

/** Draws off the main thread and writes a file. */
export function toFile(path: string, text: Content, callback: Callback<void>): void;
export function toFile(
  path: string,
  text: Content,
  options: QRCodeToFileOptions | undefined,
  callback: Callback<void>,
): void;
export function toFile(path: string, text: Content, options?: QRCodeToFileOptions): Promise<void>;

/** Draws a PNG off the main thread, writes it and ends the stream. Errors are emitted on it. */
export function toFileStream(
  stream: NodeJS.WritableStream,
  text: Content,
  options?: QRCodeToFileStreamOptions,
): void;

/** Resizes a canvas and draws on it before returning. */
export function toCanvas<C extends Canvas>(canvas: C, text: Content, callback: Callback<C>): void;
export function toCanvas<C extends Canvas>(
  canvas: C,
  text: Content,
  options: QRCodeRenderersOptions | undefined,
  callback: Callback<C>,
): void;
export function toCanvas<C extends Canvas>(
  canvas: C,
  text: Content,
  options?: QRCodeRenderersOptions,
): Promise<C>;
