'use strict';

// Puts a worker's replies on their callers' streams. Those of one tick share a command.

const { setTimeout } = require('../timers.js');
const { Batcher } = require('./batcher.js');
const { repliesKey } = require('./format.js');

/** How long the replies to a caller that has gone stay in Redis. */
const LIFETIME = 10 * 60_000;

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
  #batcher;
  /** @type {any} */
  #redis;
  #onError;

  /**
   * @param {import('ioredis').Redis} redis
   * @param {string} queue
   * @param {(error: Error) => void} onError For a reply that Redis refuses.
   */
  constructor(redis, queue, onError) {
    redis.defineCommand('nexusReply', { numberOfKeys: 1, lua: SCRIPT });
    this.#redis = redis;
    this.#batcher = new Batcher((fields, caller) =>
      this.#write(repliesKey(queue, caller), fields, ATTEMPTS),
    );
    this.#onError = onError;
  }

  /**
   * Resolves once the reply is ahead of any later command on the connection. Never rejects.
   * @param {string} caller
   * @param {string} jobId
   * @param {Buffer} reply
   */
  send(caller, jobId, reply) {
    return this.#batcher.add([jobId, reply], caller);
  }

  /**
   * @param {string} key
   * @param {import('./batcher.js').Fields} fields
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
