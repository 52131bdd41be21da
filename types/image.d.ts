/// <reference types="node" />

import type { CallOptions } from '../index.js';
import type { Bytes } from './codecs.js';

export type InputFormat = 'jpeg' | 'png' | 'webp' | 'gif';
export type OutputFormat = 'jpeg' | 'jpg' | 'png' | 'webp';
export type Fit = 'cover' | 'contain' | 'fill' | 'inside' | 'outside';
/** The EXIF number for the way in which the stored pixels are turned or mirrored. 1 is upright. */
export type Orientation = 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8;

/** A CSS colour, or channels from 0 to 255 with an `alpha` from 0 to 1. */
export type Colour = string | { r: number; g: number; b: number; alpha?: number | undefined };

export interface ResizeOptions extends CallOptions {
  /** In pixels, from 1 to 65,500. Left out, it follows from `height` and the image's shape. */
  width?: number | null | undefined;
  /** In pixels, from 1 to 65,500. Left out, it follows from `width` and the image's shape. */
  height?: number | null | undefined;
  /**
   * How the image meets a box of `width` by `height`.
   *
   * - `'cover'`, the default, fills the box and crops to the centre.
   * - `'contain'` lies within the box, and `background` fills the rest.
   * - `'fill'` is stretched to the box.
   * - `'inside'` is the largest size that lies within the box.
   * - `'outside'` is the smallest size that covers the box.
   */
  fit?: Fit | undefined;
  /** Never scale up, even if the result is then smaller than the box. Default: false. */
  withoutEnlargement?: boolean | undefined;
  /**
   * The colour of the bars that `fit: 'contain'` adds, by default black. In a JPEG it also shows
   * through what was transparent, which is otherwise white.
   */
  background?: Colour | undefined;
  /** Default: the input's format, and PNG for a GIF. */
  format?: OutputFormat | undefined;
  /** From 1 to 100, for JPEG and WebP. PNG is always lossless. Default: 80. */
  quality?: number | undefined;
  /** An input with more pixels is refused before it is decoded. Default: 268,435,456. */
  maxPixels?: number | undefined;
}

export interface Metadata {
  format: InputFormat;
  /** The width once the image is upright. */
  width: number;
  /** The height once the image is upright. */
  height: number;
  /** Whether the file can hold transparency. Every pixel may be opaque all the same. */
  hasAlpha: boolean;
  orientation: Orientation;
}

/**
 * Resizes a JPEG, a PNG, a WebP or a GIF's first frame. The result is upright, in sRGB, and free of
 * metadata.
 */
export function resize(bytes: Bytes, options?: ResizeOptions): Promise<Buffer>;

/** Reads an image's headers. It decodes no pixels, so it does not show that they are whole. */
export function metadata(bytes: Bytes, options?: CallOptions): Promise<Metadata>;
