// biome-ignore-all lint/suspicious/noExplicitAny: a chunk is whatever the filter before it gave

/// <reference types="node" />

import type { Transform } from 'node:stream';
import type {
  Base64Options,
  Bytes,
  DigestEncoding,
  HashAlgorithm,
  TranscodeOptions,
} from './codecs.js';
import { EventEmitter, type EventMap } from './emitter.js';

/** At run time it may be in any case. */
export type Origin = 'begin' | 'current' | 'end';

/** A base for devices. Streams go by what a device can do, so extending it is optional. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the prototype has `ready`
export class Device extends EventEmitter {
  /** It may be called more than once. */
  close(): Promise<this>;
}
// Declared apart from the class, so that a subclass may make it a field or a getter.
export interface Device {
  /** Open and usable. */
  readonly ready: boolean;
}
export class SourceDevice extends Device {}
export class PullSourceDevice extends SourceDevice {
  readonly type: 'pull';
}
export class PushSourceDevice extends SourceDevice {
  readonly type: 'push';
}
export class SinkDevice extends Device {}

/** What a stream needs of a source that is asked for each chunk. */
export interface PullSource {
  readonly type: 'pull';
  readonly eof?: boolean;
  /** At most `length` bytes, and none at the end. */
  read(length?: number): unknown;
  readSync?(length?: number): unknown;
  close?(): unknown;
}

/** What a stream needs of a source that emits `data` and `end`, and awaits its listeners. */
export interface PushSource {
  readonly type: 'push';
  readonly eof?: boolean;
  on(event: string, listener: (...args: any[]) => unknown): unknown;
  /** Its promise settles when the source ends. */
  resume(): unknown;
  pause(): unknown;
  reset?(): unknown;
  close?(): unknown;
}

/** What a stream needs of a sink. `null` marks the end of the data. */
export interface Sink {
  write(chunk: any): unknown;
  writeSync?(chunk: any): unknown;
  close?(): unknown;
}

/** A sink, a {@link WritableStream}, or a Node or web stream. */
export type Target = Sink | NodeJS.WritableStream | { getWriter(): unknown };

/** Reads a file on request. */
export class FilePullDevice extends PullSourceDevice {
  /** @throws If the file cannot be opened. */
  constructor(path: string | URL);
  /** False once closed. */
  readonly ready: boolean;
  readonly eof: boolean;
  /** At most `length` bytes, or with 0 or nothing the rest. Empty at the end. */
  read(length?: number): Promise<ArrayBuffer>;
  readSync(length?: number): ArrayBuffer;
  /** Gives the new position. */
  seek(offset: number, origin: Origin): Promise<number>;
  seekSync(offset: number, origin: Origin): number;
}

/** Emits a file as `data` and then `end`. It awaits its listeners before the next chunk. */
export class FilePushDevice extends PushSourceDevice {
  /** @throws If the file cannot be opened. */
  constructor(path: string | URL);
  /** False once closed. */
  readonly ready: boolean;
  readonly eof: boolean;
  readonly state: 'paused' | 'resumed';
  /** Starts or continues. It settles when the file ends, however often it is paused meanwhile. */
  resume(): Promise<this>;
  pause(): Promise<this>;
  /** Pauses, and goes back to the start. */
  reset(): Promise<this>;
}

/** Writes a file, in the order of the calls. */
export class FileSinkDevice extends SinkDevice {
  /**
   * Creates or empties the file. A descriptor is written at its position, and never closed.
   * @throws If the file cannot be opened.
   */
  constructor(file: string | URL | number);
  /** False once closed. */
  readonly ready: boolean;
  /** Resolves to the count once the system has the bytes. `null` marks the end of the data. */
  write(chunk: Bytes | null): Promise<number>;
  writeSync(chunk: Bytes | null): number;
  /** Gives the new position. */
  seek(offset: number, origin: Origin): Promise<number>;
  seekSync(offset: number, origin: Origin): number;
}

/** What a stream needs of a filter. */
export interface FilterLike {
  /**
   * Gives the next filter's chunk, or `null` for none. At the end it gets `null`, once, and gives
   * `null` or what it has held back.
   */
  process(chunk: any): unknown;
  processSync?(chunk: any): unknown;
  /** Called when its stream is flushed. Gives `null`, or what it can pass on before the end. */
  flush?(): unknown;
}

/** A base for filters. A subclass that has `processSync` needs no `process`. */
export class Filter implements FilterLike {
  process(chunk: any): unknown;
  processSync(chunk: any): unknown;
}

/** A filter that runs in Rust. It serves one stream at a time, and `null` readies it for the next. */
declare class NativeFilter extends Filter {
  /** Runs on the pool. */
  process(chunk: Bytes): Promise<ArrayBuffer>;
  process(chunk: Bytes | null): Promise<ArrayBuffer | null>;
  /** Runs on the calling thread. */
  processSync(chunk: Bytes): ArrayBuffer;
  processSync(chunk: Bytes | null): ArrayBuffer | null;
}

/** `Nexus.transcode` as a filter. */
export class EncodingConversionFilter extends NativeFilter {
  /** @throws If a label is unknown. */
  constructor(from: string, to: string, options?: TranscodeOptions);
}

/** `Nexus.base64.encode` as a filter. It gives the text as bytes. */
export class Base64EncodeFilter extends NativeFilter {
  constructor(options?: Base64Options);
}

/** `Nexus.base64.decode` as a filter. It takes the text as bytes. */
export class Base64DecodeFilter extends NativeFilter {}

/** Compresses on every thread of the pool, into one ordinary gzip member. */
export class GzipFilter extends NativeFilter {
  /** `level` is from 0 to 9, and 6 by default. With `flush`, every chunk is passed on at once. */
  constructor(options?: { level?: number | undefined; flush?: boolean | undefined });
  /** Gives what a reader still needs to decode the input so far. In a stream it rejects: flush that. */
  flush(): Promise<ArrayBuffer | null>;
}

/** Decompresses any number of gzip members. */
export class GunzipFilter extends NativeFilter {
  /** It fails once more than `maxOutput` bytes come out. Default: 16 GiB. */
  constructor(options?: { maxOutput?: number | undefined });
}

/** Passes bytes on as they are, and takes their digest. */
export class HashFilter extends NativeFilter {
  constructor(algorithm: HashAlgorithm);
  /** @throws Until the data has ended. */
  digest(encoding?: 'buffer'): Buffer;
  digest(encoding: DigestEncoding): string;
}

/** Turns bytes into strings and strings into bytes, with no character cut in two. */
export class UTF8StringFilter extends Filter {
  process(chunk: Bytes): Promise<string>;
  process(chunk: string): Promise<ArrayBuffer>;
  process(chunk: Bytes | string | null): Promise<ArrayBuffer | string | null>;
  processSync(chunk: Bytes): string;
  processSync(chunk: string): ArrayBuffer;
  processSync(chunk: Bytes | string | null): ArrayBuffer | string | null;
}

export interface LineOptions {
  /** The most of an unfinished line that is held, in bytes or string units. Default: 64 MiB. */
  maxLength?: number | undefined;
  /** A field that starts with this may span lines, up to the next one. For CSV it is `'"'`. */
  quote?: string | undefined;
  /** A field starts after each of these ASCII characters. Default: comma, semicolon, tab and bar. */
  separator?: string | undefined;
}

/** Cuts bytes or strings after LF, CRLF or a bare CR, so that each chunk is one or more whole lines. */
export class LineFilter extends Filter {
  constructor(options?: LineOptions);
  process(chunk: Bytes | string | null): Promise<ArrayBuffer | string | null>;
  processSync(chunk: Bytes | string | null): ArrayBuffer | string | null;
}

export interface TaskFilterOptions {
  /** How many chunks may be under way. Default: twice the threads. */
  concurrency?: number | undefined;
  /** The milliseconds that one chunk may take. */
  timeout?: number | undefined;
}

/**
 * Your function as a filter. It runs on the workers, on several chunks at once, and its results go
 * on in order. It is captured as by `Nexus.task`. Any number of streams may share one.
 */
export class TaskFilter extends Filter {
  /** The worker decodes each chunk, and encodes a result that is a string. */
  constructor(
    fn: (text: string, index: number) => unknown,
    options: TaskFilterOptions & { encoding: 'utf8' | 'utf-8' },
  );
  constructor(fn: (chunk: any, index: number) => unknown, options?: TaskFilterOptions);
  process(chunk: unknown): Promise<any>;
}

export interface Progress {
  /** The bytes taken from the source. */
  done: number;
  /** What the source had when the flow began, if that is known. */
  total: number | undefined;
}

/** Call it to disconnect the targets. Await it to start the source and wait for the copy. */
export interface Pipe<Stream> extends Pick<Promise<Stream>, 'then' | 'catch' | 'finally'> {
  (): Promise<void>;
}

/** A device, a Node or web stream, or an async iterable. */
export type Source = PullSource | PushSource | AsyncIterable<unknown> | { getReader(): unknown };
type ReadableEvents = {
  data: [chunk: any];
  progress: [progress: Progress];
  end: [];
  error: [error: any];
};

/** The members that both kinds of stream have. */
declare class FilteredStream<Events extends EventMap<Events>> extends EventEmitter<Events> {
  /** The filters in order. Changes to the array take effect at the next chunk. */
  readonly filters: FilterLike[];
  pushFilter(...filters: FilterLike[]): void;
  /** The same as {@link pushFilter}. */
  pushFilters(...filters: FilterLike[]): void;
  popFilter(): FilterLike | undefined;
}

/** A source and its filters. */
export class ReadableStream<From extends Source = Source> extends FilteredStream<ReadableEvents> {
  /** A Node stream, a web stream or an async iterable becomes a push device. */
  constructor(source: From, options?: { signal?: AbortSignal | null | undefined });
  readonly device: From extends PullSource | PushSource ? From : PushSource;
  readonly eof: boolean;
  /** Starts or continues. It settles once the targets are written and `end` has been heard. */
  resume(): Promise<this>;
  /** For a push source. */
  pause(): Promise<unknown>;
  /** For a push source: pauses, goes back to the start, and empties the built-in filters. */
  reset(): Promise<unknown>;
  /** For a pull source: reads, and filters. The result is empty only at the end. */
  read(length?: number): Promise<any>;
  readSync(length?: number): any;
  /** Sends every chunk, and then `null`, to each target. For a pull source it starts at once. */
  pipe(...targets: Target[]): From extends PullSource ? Promise<this> : Pipe<this>;
  /**
   * Closes the device. A socket's flow ends there, and this resolves once the targets have all of it.
   * Any other flow that has not ended rejects with `ERR_NEXUS_CLOSED`.
   */
  close(): Promise<unknown>;
  /** Leaving the loop early closes the stream. */
  [Symbol.asyncIterator](): AsyncGenerator<any, void>;
}

/** Filters and their sink. */
export class WritableStream<To extends Target = Target> extends FilteredStream<{
  error: [error: any];
}> {
  constructor(sink: To);
  readonly device: To extends NodeJS.WritableStream | { getWriter(): unknown } ? Sink : To;
  /** Resolves to the bytes that reached the sink. `null` ends the data. */
  write(chunk: unknown): Promise<number>;
  writeSync(chunk: unknown): number;
  /** Writes what the filters can pass on before the end, and resolves to the bytes written. */
  flush(): Promise<number>;
  /** Writes what the filters hold, and closes the device. It rejects if any of that is lost. */
  close(): Promise<unknown>;
}

export interface FilterTransform extends Transform {
  /** Passes on all that was written before, as `flush()` in `node:zlib` does. `kind` is ignored. */
  flush(callback?: (error?: Error | null) => void): void;
  flush(kind: number, callback?: (error?: Error | null) => void): void;
}

/** Filters as a Node stream, for `stream.pipeline`. Bytes go in, and bytes or strings must come out. */
export function transform(...filters: FilterLike[]): FilterTransform;

// biome-ignore lint/complexity/noUselessEmptyExport: without it, every declaration here is exported
export {};
