/// <reference types="node" />

import type { CallOptions } from '../index.js';

/** A Buffer, any other typed array, a DataView or an ArrayBuffer. */
export type Bytes = ArrayBufferView | ArrayBufferLike;

/** At run time the name may be in any case, and have a hyphen. */
export type HashAlgorithm = 'sha256' | 'sha512' | 'sha1' | 'md5' | 'blake3' | (string & {});
export type DigestEncoding = 'hex' | 'base64' | 'base64url' | 'latin1' | 'binary';

export interface HashOptions extends CallOptions {
  /** How many times to hash in all. Each time after the first takes the raw digest. Default: 1. */
  iterations?: number | undefined;
}

/** The digest of bytes, or of a string's UTF-8. With an `encoding` it is a string. */
export function hash(
  algorithm: HashAlgorithm,
  data: Bytes | string,
  options: HashOptions & { encoding: DigestEncoding },
): Promise<string>;
export function hash(
  algorithm: HashAlgorithm,
  data: Bytes | string,
  options?: HashOptions & { encoding?: 'buffer' | undefined },
): Promise<Buffer>;

export interface Base64Options {
  /** Use `-` and `_`, and no padding. Default: false. */
  url?: boolean | undefined;
}

export const base64: {
  /** Encodes bytes, or a string's UTF-8. */
  encode(bytes: Bytes | string, options?: Base64Options & CallOptions): Promise<string>;
  /**
   * Takes either alphabet, white space, padding or none, and a whole `data:` URL. Anything else
   * rejects, with the `offset`.
   */
  decode(text: string | Bytes, options?: CallOptions): Promise<Buffer>;
};

export interface TranscodeOptions {
  /**
   * Fail, with the `offset` in the input, on malformed bytes or a character that the target lacks.
   * By default the first become U+FFFD and the second `?`.
   */
  fatal?: boolean | undefined;
  /**
   * What becomes of a byte order mark. With `'keep'`, the default, it passes from one Unicode
   * encoding to another. `'strip'` writes none, and `'add'` writes one to any Unicode target.
   */
  bom?: 'keep' | 'strip' | 'add' | undefined;
}

/** Converts text between UTF-8, UTF-16, UTF-32, ISO-8859-1, ASCII and the WHATWG encodings. */
export function transcode(
  bytes: Bytes,
  from: string,
  to: string,
  options?: TranscodeOptions & CallOptions,
): Promise<Buffer>;
