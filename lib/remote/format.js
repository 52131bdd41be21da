'use strict';

// What is stored in Redis. Callers and workers of different releases, on different versions of
// Node, read each other's messages, so values use our own encoding and not V8's. A change that an
// older reader would get wrong needs a new VERSION; test/fixtures/remote holds this one's bytes.

const { types } = require('node:util');
const { NexusError, excerpt } = require('../errors.js');
const { recycle } = require('../values/bytes.js');
const { Decoder } = require('../values/decoder.js');
const { Encoder, NO_LINKS } = require('../values/encoder.js');
const { Uncloneable } = require('../values/uncloneable.js');

/**
 * A list of values as JSON: the encoder's bytes in base64, then its large strings and buffers.
 * @typedef {[bytes: string, ...extras: ({ text: string } | { bytes: string })[]]} Packed
 */

/**
 * The data of a job. `v` and `caller` mean the same in every version, so that any worker can tell a
 * caller that it cannot read the rest.
 * @typedef {object} Order
 * @property {number} v
 * @property {string} caller Names the stream that the reply goes to.
 * @property {string} [module] The name under which workers know it. Built-in tasks have none.
 * @property {string} task
 * @property {Packed} args
 * @property {number} [timeout]
 */

const VERSION = 1;
/** For the arguments of a call together, and for its result. */
const MAX_BYTES = 64 * 2 ** 20;
const CALLER = /^[\da-f-]{36}$/;

/**
 * @param {string} trouble
 * @param {Uncloneable['code']} [code]
 */
function cannotCross(trouble, code = 'ERR_NEXUS_UNCLONEABLE') {
  const message = `${trouble}, which cannot cross between machines. Send plain data in its place`;
  return new NexusError(code, message);
}

/**
 * @param {string} name What an error calls the values.
 * @param {(encoder: Encoder) => void} write
 * @returns {Packed}
 */
function pack(name, write) {
  const encoder = new Encoder(NO_LINKS);
  try {
    write(encoder);
  } catch (thrown) {
    throw thrown instanceof Uncloneable ? cannotCross(thrown.describe(name), thrown.code) : thrown;
  }
  const parcel = encoder.finish();
  if (parcel.size > MAX_BYTES) {
    const message = `The size of the ${name} is ${parcel.size} bytes, and the limit through Redis is ${MAX_BYTES}. Keep the data elsewhere, and send its address`;
    throw new NexusError('ERR_NEXUS_TOO_LARGE', message);
  }
  const bytes = /** @type {Buffer} */ (parcel.bytes).toString('base64', parcel.start, parcel.end);
  recycle(parcel);
  const extras = parcel.extras.map((extra) => {
    if (typeof extra === 'string') return { text: extra };
    if (types.isArrayBuffer(extra)) return { bytes: Buffer.from(extra).toString('base64') };
    const kind = types.isSharedArrayBuffer(extra)
      ? 'shared memory'
      : `an instance of ${Object(extra).constructor.name}`;
    throw cannotCross(`Part of the ${name} is ${kind}`);
  });
  return [bytes, ...extras];
}

/**
 * @template T
 * @param {Packed} packed
 * @param {(decoder: Decoder) => T} read
 */
function unpack([text, ...rest], read) {
  const bytes = fromBase64(text);
  const extras = rest.map((extra) =>
    'text' in extra ? String(extra.text) : new Uint8Array(fromBase64(extra.bytes)).buffer,
  );
  const decoder = new Decoder({ bytes, start: 0, end: bytes.length, extras }, []);
  const value = read(decoder);
  if (decoder.position !== bytes.length) throw new RangeError('The bytes have the wrong length');
  return value;
}

/** @param {string} text */
function fromBase64(text) {
  if (typeof text !== 'string' || text === '') throw new TypeError('Bytes are missing');
  return Buffer.from(text, 'base64');
}

/**
 * @param {string} what
 * @param {any} [cause]
 */
function malformed(what, cause) {
  const message = `The ${what} in Redis cannot be read: ${excerpt(cause?.message ?? 'a field is wrong')}`;
  return new NexusError('ERR_NEXUS_FORMAT', message);
}

/**
 * @param {string} what
 * @param {unknown} version
 * @param {string} reader
 */
function checkVersion(what, version, reader) {
  if (version === VERSION) return;
  const message = `The ${what} has format version ${excerpt(String(JSON.stringify(version)))}, and this ${reader} reads version ${VERSION}. Upgrade nexus-parallel where it is older`;
  throw new NexusError('ERR_NEXUS_FORMAT', message);
}

/** @param {readonly unknown[]} args */
function packArguments(args) {
  return pack('arguments', (encoder) => encoder.list(args));
}

/** @param {Packed} packed */
function unpackArguments(packed) {
  try {
    return unpack(packed, (decoder) => decoder.list());
  } catch (error) {
    throw malformed('job', error);
  }
}

/**
 * Who waits for a job, unless something other than `connect` added it.
 * @param {any} data
 * @returns {string | undefined}
 */
function callerOf(data) {
  return typeof data?.caller === 'string' && CALLER.test(data.caller) ? data.caller : undefined;
}

/**
 * @param {any} data
 * @returns {Order}
 */
function readOrder(data) {
  checkVersion('job', data.v, 'worker');
  const { module = '', task, args, timeout = 0 } = data;
  const hasNames = typeof module === 'string' && typeof task === 'string';
  if (hasNames && Array.isArray(args) && typeof timeout === 'number') return data;
  throw malformed('job');
}

/**
 * The reply for how a task ended. An outcome that cannot cross becomes the error that says why.
 * @param {boolean} succeeded
 * @param {unknown} outcome
 * @returns {string}
 */
function writeReply(succeeded, outcome) {
  try {
    const value = pack(succeeded ? 'result' : 'error', (encoder) => encoder.write(outcome));
    return JSON.stringify({ v: VERSION, succeeded, value });
  } catch (error) {
    const value = pack('error', (encoder) => encoder.write(error));
    return JSON.stringify({ v: VERSION, succeeded: false, value });
  }
}

/**
 * Never throws: a reply that cannot be read is a failure.
 * @param {string} text
 * @returns {[succeeded: boolean, outcome: unknown]}
 */
function readReply(text) {
  try {
    const { v, succeeded, value } = JSON.parse(text);
    checkVersion('reply', v, 'caller');
    return [succeeded === true, unpack(value, (decoder) => decoder.read())];
  } catch (error) {
    return [false, error instanceof NexusError ? error : malformed('reply', error)];
  }
}

/**
 * The stream that holds a caller's unread replies. An entry's one field is a job's id.
 * @param {string} queue
 * @param {string} caller
 */
function repliesKey(queue, caller) {
  return `nexus:${queue}:replies:${caller}`;
}

/**
 * The channel on which workers hear the ids of running jobs that nobody waits for any more.
 * @param {string} queue
 */
function abortChannel(queue) {
  return `nexus:${queue}:aborts`;
}

module.exports = {
  MAX_BYTES,
  VERSION,
  abortChannel,
  callerOf,
  packArguments,
  readOrder,
  readReply,
  repliesKey,
  unpackArguments,
  writeReply,
};
