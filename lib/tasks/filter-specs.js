'use strict';

// The arguments from which Rust makes a filter. A stream's filter and a one-shot task share them.

const { checkBoolean, checkInteger } = require('../checks.js');
const { invalidArgument } = require('../errors.js');

/** @typedef {{ kind: string } & Record<string, unknown>} FilterSpec A `Spec` of the Rust core. */

const HASHES = ['sha256', 'sha512', 'sha1', 'md5', 'blake3'];
const DEFAULT_LEVEL = 6;
const DEFAULT_MAX_OUTPUT = 16 * 2 ** 30;
const BOM_RULES = ['keep', 'strip', 'add'];

/**
 * @param {string} name
 * @param {unknown} label Rust knows which labels there are.
 */
function checkLabel(name, label) {
  if (typeof label === 'string') return label;
  throw invalidArgument(name, "the name of an encoding, such as 'utf-8'", label);
}

/**
 * @param {unknown} from
 * @param {unknown} to
 * @param {import('../../types/codecs.js').TranscodeOptions} options
 */
function transcodeSpec(from, to, { fatal = false, bom = 'keep' }) {
  if (!BOM_RULES.includes(bom)) throw invalidArgument('bom', "'keep', 'strip' or 'add'", bom);
  const labels = { from: checkLabel('from', from), to: checkLabel('to', to) };
  return { kind: 'transcode', ...labels, fatal: checkBoolean('fatal', fatal), bom };
}

/** @param {import('../../types/codecs.js').Base64Options} options */
function base64Spec({ url = false }) {
  return { kind: 'base64Encode', url: checkBoolean('url', url) };
}

/** @param {{ level?: number, flush?: boolean }} options */
function gzipSpec({ level = DEFAULT_LEVEL, flush = false }) {
  // -1 is zlib's Z_DEFAULT_COMPRESSION.
  const chosen = level === -1 ? DEFAULT_LEVEL : checkInteger('level', level, 0, 9);
  return { kind: 'gzip', level: chosen, flush: checkBoolean('flush', flush) };
}

/** @param {{ maxOutput?: number }} options */
function gunzipSpec({ maxOutput = DEFAULT_MAX_OUTPUT }) {
  return { kind: 'gunzip', maxOutput: checkInteger('maxOutput', maxOutput, 0, Infinity) };
}

/** @param {unknown} algorithm In any case, and with or without a hyphen. */
function checkAlgorithm(algorithm) {
  const name = typeof algorithm === 'string' && algorithm.toLowerCase().replace('-', '');
  if (name && HASHES.includes(name)) return name;
  throw invalidArgument('algorithm', `one of ${HASHES.join(', ')}`, algorithm);
}

/**
 * @param {unknown} encoding
 * @returns {(digest: Buffer) => any}
 */
function digestFormat(encoding) {
  if (encoding === undefined || encoding === 'buffer') return (digest) => digest;
  if (typeof encoding === 'string' && /^(hex|base64(url)?|latin1|binary)$/i.test(encoding)) {
    return (digest) => digest.toString(/** @type {BufferEncoding} */ (encoding));
  }
  throw invalidArgument('encoding', "'hex', 'base64', 'base64url' or 'latin1'", encoding);
}

module.exports = { base64Spec, checkAlgorithm, digestFormat, gunzipSpec, gzipSpec, transcodeSpec };
