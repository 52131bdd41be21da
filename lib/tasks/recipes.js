'use strict';

// The arguments from which Rust makes a filter. A stream's filter and a one-shot task share them.

const { checkBoolean } = require('../checks.js');
const { invalidArgument } = require('../errors.js');

const HASHES = ['sha256', 'sha512', 'sha1', 'md5', 'blake3'];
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
function transcodeRecipe(from, to, { fatal = false, bom = 'keep' }) {
  if (!BOM_RULES.includes(bom)) throw invalidArgument('bom', "'keep', 'strip' or 'add'", bom);
  const labels = [checkLabel('from', from), checkLabel('to', to)];
  return ['transcode', ...labels, checkBoolean('fatal', fatal), bom];
}

/** @param {import('../../types/codecs.js').Base64Options} options */
function base64Recipe({ url = false }) {
  return ['base64.encode', checkBoolean('url', url)];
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

module.exports = { base64Recipe, checkAlgorithm, digestFormat, transcodeRecipe };
