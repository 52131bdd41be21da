'use strict';

// What is stored in Redis. Callers and workers of different releases, on different versions of
// Node, read each other's messages, so values use our own encoding and not V8's. A change that an
// older reader would get wrong needs a new version; test/fixtures/remote holds the bytes of each.

const { types } = require('node:util');
const { NexusError, excerpt } = require('../errors.js');
const { recycle } = require('../values/bytes.js');
const { Decoder } = require('../values/decoder.js');
const { Encoder, NO_LINKS } = require('../values/encoder.js');
const { Uncloneable } = require('../values/uncloneable.js');

/**
 * The data of a job. `v` and `caller` mean the same in every version, so that any worker can tell a
 * caller that it cannot read the rest.
 * @typedef {object} JobData
 * @property {number} v
 * @property {string} caller Names the stream that the reply goes to.
 * @property {string} [module] The name under which workers know it. Built-in tasks have none.
 * @property {string} task
 * @property {string} args The encoder's bytes, in base64.
 * @property {string[]} [types] In version 2, the names of the types in `args`.
 * @property {number} [timeout]
 */

const VERSION = 1;
/** Version 1 with named types, which it lists. A message that has none is written as version 1. */
const TYPED_VERSION = 2;
/** For the arguments of a call together, and for its result. */
const MAX_BYTES = 64 * 2 ** 20;
/**
 * A reply is a byte for the version, one for whether the task succeeded, and the encoder's bytes.
 * In version 2, the names of the types come before those, as a line of JSON.
 */
const REPLY_HEADER = 2;
/** With this, whatever can be sent is in the bytes, and whatever is in the extras cannot be. */
const ALL_INLINE = { ...NO_LINKS, large: MAX_BYTES, isStored: true };
const CALLER = /^[\da-f-]{36}$/;

/**
 * @param {string} trouble
 * @param {Uncloneable['code']} [code]
 */
function cannotCross(trouble, code = 'ERR_NEXUS_UNCLONEABLE') {
  const other = trouble.includes(' an instance of ')
    ? ', or give its class a named type on both sides, with Nexus.configure({ types })'
    : '';
  const message = `${trouble}, which cannot cross between machines. Send plain data in its place${other}`;
  return new NexusError(code, message);
}

/**
 * @template T
 * @param {string} name What an error calls the values.
 * @param {(encoder: Encoder) => void} write
 * @param {(bytes: Buffer, start: number, end: number, types?: string[]) => T} copy The bytes are
 *   only lent to it.
 */
function pack(name, write, copy) {
  const encoder = new Encoder(ALL_INLINE);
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
  if (parcel.anchors) throw cannotCross(`Part of the ${name} is a handle from Nexus.onMain`);
  if (parcel.extras.length > 0) {
    const [extra] = parcel.extras;
    const kind = types.isSharedArrayBuffer(extra)
      ? 'shared memory'
      : `an instance of ${Object(extra).constructor.name}`;
    throw cannotCross(`Part of the ${name} is ${kind}`);
  }
  const names = encoder.typeKeys && [...encoder.typeKeys];
  const packed = copy(/** @type {Buffer} */ (parcel.bytes), parcel.start, parcel.end, names);
  recycle(parcel);
  return packed;
}

/**
 * @template T
 * @param {string} what
 * @param {Buffer} bytes
 * @param {number} start
 * @param {(decoder: Decoder) => T} read
 */
function unpack(what, bytes, start, read) {
  try {
    if (start >= bytes.length) throw new RangeError('It has no bytes');
    const decoder = new Decoder(
      { bytes, start, end: bytes.length, extras: [], isForeign: true },
      [],
    );
    const value = read(decoder);
    if (decoder.position !== bytes.length) throw new RangeError('It has the wrong length');
    return value;
  } catch (error) {
    if (error instanceof NexusError && error.code === 'ERR_NEXUS_FORMAT') throw error;
    throw malformed(what, String(Object(error).message));
  }
}

/**
 * @param {string} what
 * @param {string} why
 */
function malformed(what, why) {
  return new NexusError('ERR_NEXUS_FORMAT', `The ${what} in Redis cannot be read. ${excerpt(why)}`);
}

/**
 * @param {string} what
 * @param {unknown} version
 * @param {string} reader
 * @param {unknown} names Those of its types.
 */
function checkVersion(what, version, reader, names) {
  const hasTypes = Array.isArray(names) && names.length > 0;
  if (version === VERSION || (version === TYPED_VERSION && hasTypes)) return;
  const message =
    `The ${what} has format version ${excerpt(String(JSON.stringify(version)))}, and this ${reader} reads ` +
    `version ${VERSION}, and ${TYPED_VERSION} with a list of types. Upgrade nexus-parallel where it is older`;
  throw new NexusError('ERR_NEXUS_FORMAT', message);
}

/**
 * The fields of a job that hold its arguments.
 * @param {readonly unknown[]} args
 * @returns {Pick<JobData, 'v' | 'args' | 'types'>}
 */
function packCall(args) {
  return pack(
    'arguments',
    (encoder) => encoder.list(args),
    (bytes, start, end, names) => {
      const text = bytes.toString('base64', start, end);
      return names ? { v: TYPED_VERSION, args: text, types: names } : { v: VERSION, args: text };
    },
  );
}

/** @param {readonly unknown[]} args */
function packArguments(args) {
  return packCall(args).args;
}

/** @param {string} packed */
function unpackArguments(packed) {
  return unpack('job', Buffer.from(packed, 'base64'), 0, (decoder) => decoder.list());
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
 * @returns {JobData}
 */
function readJobData(data) {
  checkVersion('job', data.v, 'worker', data.types);
  const { module = '', task, args, timeout = 0 } = data;
  const hasTexts = [module, task, args].every((field) => typeof field === 'string');
  if (hasTexts && typeof timeout === 'number') return data;
  throw malformed('job', 'A field has the wrong type');
}

/**
 * @param {boolean} succeeded
 * @param {unknown} outcome
 */
function packReply(succeeded, outcome) {
  return pack(
    succeeded ? 'result' : 'error',
    (encoder) => encoder.write(outcome),
    (bytes, start, end, names) => {
      const list = names ? `${JSON.stringify(names)}\n` : '';
      const header = REPLY_HEADER + Buffer.byteLength(list);
      const reply = Buffer.allocUnsafe(header + end - start);
      reply[0] = names ? TYPED_VERSION : VERSION;
      reply[1] = Number(succeeded);
      if (names) reply.write(list, REPLY_HEADER);
      bytes.copy(reply, header, start, end);
      return reply;
    },
  );
}

/**
 * The reply for how a task ended. An outcome that cannot cross becomes the error that says why.
 * @param {boolean} succeeded
 * @param {unknown} outcome
 * @returns {Buffer}
 */
function writeReply(succeeded, outcome) {
  try {
    return packReply(succeeded, outcome);
  } catch (error) {
    return packReply(false, error);
  }
}

/**
 * @param {Buffer} reply
 * @returns {{ names?: unknown, start: number }} `start` is where the encoder's bytes begin.
 */
function readTypeNames(reply) {
  if (reply[0] !== TYPED_VERSION) return { start: REPLY_HEADER };
  const start = reply.indexOf('\n', REPLY_HEADER) + 1;
  try {
    return { names: JSON.parse(reply.toString('utf8', REPLY_HEADER, start)), start };
  } catch {
    return { start };
  }
}

/**
 * Never throws: a reply that cannot be read is a failure.
 * @param {Buffer} reply
 * @returns {[succeeded: boolean, outcome: unknown]}
 */
function readReply(reply) {
  try {
    const { names, start } = readTypeNames(reply);
    checkVersion('reply', reply[0], 'caller', names);
    return [reply[1] === 1, unpack('reply', reply, start, (decoder) => decoder.read())];
  } catch (error) {
    return [false, error];
  }
}

/**
 * The stream that holds a caller's unread replies. An entry has one or more, each under its job's id.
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
  packCall,
  readJobData,
  readReply,
  repliesKey,
  unpackArguments,
  writeReply,
};
