'use strict';

// Hashing, base64 and transcoding of a whole input.

const { MAX_STRING_LENGTH } = require('node:buffer').constants;
const { checkBytes } = require('../bytes.js');
const { readControl } = require('../calls/control.js');
const { checkInteger, checkOptions } = require('../checks.js');
const { NexusError } = require('../errors.js');
const { NativeTask } = require('../native/pool.js');
const { base64Spec, checkAlgorithm, digestFormat, transcodeSpec } = require('./filter-specs.js');

/** @import * as Public from '../../types/codecs.js' */

const CONTROLS = ['signal', 'timeout'];

/** @type {NativeTask<any>} */
const once = new NativeTask('filter.once');
/** @type {NativeTask<Buffer>} */
const digest = new NativeTask('hash');

/**
 * @param {string} name
 * @param {unknown} value
 */
function checkData(name, value) {
  return typeof value === 'string' ? value : checkBytes(name, value, 'a string or bytes');
}

/**
 * @param {string} algorithm
 * @param {unknown} data
 * @param {Public.HashOptions & { encoding?: unknown }} [options]
 * @returns {Promise<any>}
 */
async function hash(algorithm, data, options) {
  const given = checkOptions(options, ['iterations', 'encoding', ...CONTROLS]);
  const [name, input] = [checkAlgorithm(algorithm), checkData('data', data)];
  const iterations = checkInteger('iterations', given.iterations ?? 1, 1, Number.MAX_SAFE_INTEGER);
  const format = digestFormat(given.encoding);
  return format(
    await digest.run({ algorithm: name, input, iterations }, input.length, readControl(given)),
  );
}

/** @type {typeof Public.transcode} */
async function transcode(bytes, from, to, options) {
  const given = checkOptions(options, ['fatal', 'bom', ...CONTROLS]);
  const input = checkBytes('bytes', bytes);
  const filter = transcodeSpec(from, to, given);
  return once.run({ filter, input, asText: false }, input.length, readControl(given));
}

/** @type {typeof Public.base64} */
const base64 = {
  async encode(bytes, options) {
    const given = checkOptions(options, ['url', ...CONTROLS]);
    const input = checkData('bytes', bytes);
    const size = Buffer.byteLength(input);
    const most = Math.floor(MAX_STRING_LENGTH / 4) * 3;
    if (size > most) {
      const message = `A string holds the base64 of ${most} bytes at most, not of ${size}. Use IO.Base64EncodeFilter`;
      throw new NexusError('ERR_NEXUS_TOO_LARGE', message);
    }
    return once.run({ filter: base64Spec(given), input, asText: true }, size, readControl(given));
  },

  async decode(text, options) {
    const control = readControl(checkOptions(options, CONTROLS));
    const input = checkData('text', text);
    return once.run(
      { filter: { kind: 'base64Decode' }, input, asText: false },
      input.length,
      control,
    );
  },
};

module.exports = { base64, hash, transcode };
