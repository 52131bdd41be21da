'use strict';

// Reaching Redis, and speaking of it without its password. No error of ioredis's leaves this folder,
// not even as a cause: one may carry the command that failed, with its arguments.

const { NexusError, misuse } = require('../errors.js');
const { ConnectionGroup } = require('./connection-group.js');
const { readConnection } = require('./connection-options.js');

/** @import { RedisOptions } from 'ioredis' */

const DEFAULT_QUEUE = 'nexus';
/** How long Redis may be silent before calls, or a worker that is starting, give up. */
const UNREACHABLE_AFTER = 10_000;

function loadPeers() {
  for (const name of ['bullmq', 'ioredis']) {
    try {
      require.resolve(name);
    } catch (cause) {
      const message = `Remote tasks need the package ${name}. Run: npm install bullmq ioredis`;
      throw new NexusError('ERR_NEXUS_UNAVAILABLE', message, { cause });
    }
  }
  return { bullmq: require('bullmq'), Redis: require('ioredis').Redis };
}

/**
 * @param {string} name
 * @param {unknown} queue
 */
function checkQueue(name, queue = DEFAULT_QUEUE) {
  if (typeof queue === 'string' && /^[^:\p{Cc}]{1,200}$/u.test(queue)) return queue;
  throw misuse(`${name} must be a name of 1 to 200 characters, with no colon`);
}

/** A Redis server, and the means to log in to it. */
class Endpoint {
  #options;
  #Redis;
  /** @type {string[]} */
  #secrets = [];
  #address = '';

  /**
   * @param {string} name What an error calls the connection.
   * @param {unknown} connection
   */
  constructor(name, connection) {
    this.#options = readConnection(name, connection);
    const { bullmq, Redis } = loadPeers();
    this.bullmq = bullmq;
    this.#Redis = Redis;
  }

  /**
   * Opens the two connections that a caller or a worker needs.
   * @param {(error: Error) => void} onError
   * @param {RedisOptions} [overrides]
   */
  connect(onError, overrides) {
    const group = new ConnectionGroup(this.#Redis, { ...this.#options, ...overrides }, onError);
    try {
      const connections = [group.open(), group.open()];
      const { host, port, path, name, sentinels, password, sentinelPassword } =
        connections[0].options;
      this.#address = (sentinels ? name : path) ?? `${host}:${port}`;
      this.#secrets = [password, sentinelPassword].flatMap((each) => (each ? [String(each)] : []));
      return { group, connections };
    } catch (error) {
      group.close();
      throw error;
    }
  }

  /**
   * A sentence about this server that is safe to show.
   * @param {string} what Follows the server's name.
   * @param {any} [error] The reason.
   */
  describe(what, error) {
    // A server that lacks a command quotes the start of its arguments.
    let reason = String(error?.message || error?.code || '').replace(/, with args .*/s, '');
    for (const secret of this.#secrets) reason = reason.replaceAll(secret, '***');
    return `Redis at ${this.#address} ${what}${reason && `: ${reason}`}`;
  }

  /**
   * @param {string} what
   * @param {unknown} [error]
   */
  failure(what, error) {
    return new NexusError('ERR_NEXUS_UNAVAILABLE', this.describe(what, error));
  }
}

/**
 * The server that an option names, or else the environment's. There is no default address.
 * @param {string} name The option's.
 * @param {unknown} connection
 */
function endpointFrom(name, connection) {
  if (connection !== undefined) return new Endpoint(name, connection);
  const url = process.env.NEXUS_REDIS_URL;
  if (url) return new Endpoint('NEXUS_REDIS_URL', url);
  throw misuse(`Give the URL of Redis, as ${name} or in NEXUS_REDIS_URL`);
}

/**
 * Whether the login or the server's certificate was turned down, so that trying again is of no use.
 * @param {NodeJS.ErrnoException} error
 */
function isRefusal(error) {
  const isLogin = /^(WRONGPASS|NOAUTH|ERR invalid password|ERR DB index)/.test(error.message);
  return isLogin || /CERT|^UNABLE_TO_VERIFY/.test(String(error.code));
}

module.exports = { Endpoint, UNREACHABLE_AFTER, checkQueue, isRefusal, endpointFrom };
