'use strict';

// Puts a worker's replies on their callers' streams. Those of one tick share a command.

const { setTimeout } = require('../timers.js');
const { repliesKey } = require('./format.js');

/** @typedef {{ fields: (string | Buffer)[], bytes: number, sent: Promise<void> }} Batch */

/** How long the replies to a caller that has gone stay in Redis. */
const LIFETIME = 10 * 60_000;
/** A batch takes no more once it has this many replies, or bytes. Lua's stack holds 8,000 values. */
const BATCH_REPLIES = 1000;
const BATCH_BYTES = 2 ** 20;

/**
 * A full Redis has room again once the job is removed, if the backlog filled it. The attempts end
 * before a caller takes the job for lost.
 */
const ATTEMPTS = 3;
const RETRY_DELAY = 200;

const SCRIPT = `
redis.call('XADD', KEYS[1], '*', unpack(ARGV))
redis.call('PEXPIRE', KEYS[1], ${LIFETIME})`;

class ReplyWriter {
  /** @type {Map<string, Batch>} By caller. */
  #unsent = new Map();
  /** @type {any} */
  #redis;
  #queue;
  #onError;

  /**
   * @param {import('ioredis').Redis} redis
   * @param {string} queue
   * @param {(error: Error) => void} onError For a reply that Redis refuses.
   */
  constructor(redis, queue, onError) {
    redis.defineCommand('nexusReply', { numberOfKeys: 1, lua: SCRIPT });
    this.#redis = redis;
    this.#queue = queue;
    this.#onError = onError;
  }

  /**
   * Resolves once the reply is ahead of any later command on the connection. Never rejects.
   * @param {string} caller
   * @param {string} jobId
   * @param {Buffer} reply
   */
  send(caller, jobId, reply) {
    const batch = this.#unsent.get(caller) ?? this.#begin(caller);
    batch.fields.push(jobId, reply);
    batch.bytes += reply.length;
    if (batch.fields.length === 2 * BATCH_REPLIES || batch.bytes >= BATCH_BYTES) {
      this.#unsent.delete(caller);
    }
    return batch.sent;
  }

  /** @param {string} caller */
  #begin(caller) {
    const sent = new Promise((resolve) => process.nextTick(resolve)).then(() => {
      if (this.#unsent.get(caller) === batch) this.#unsent.delete(caller);
      this.#write(repliesKey(this.#queue, caller), batch.fields, ATTEMPTS);
    });
    /** @type {Batch} */
    const batch = { fields: [], bytes: 0, sent };
    this.#unsent.set(caller, batch);
    return batch;
  }

  /**
   * @param {string} key
   * @param {Batch['fields']} fields
   * @param {number} attempts
   */
  #write(key, fields, attempts) {
    this.#redis.nexusReply(key, fields).catch((/** @type {Error} */ error) => {
      if (attempts === 1) return this.#onError(error);
      setTimeout(() => this.#write(key, fields, attempts - 1), RETRY_DELAY).unref();
    });
  }
}

module.exports = { ReplyWriter };
