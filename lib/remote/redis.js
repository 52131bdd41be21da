'use strict';

// Reaching Redis, and speaking of it without its password. No error of ioredis's leaves this folder,
// not even as a cause: one may carry the command that failed, with its arguments.

const { NexusError, misuse } = require('../errors.js');

/** @import { Redis, RedisOptions } from 'ioredis' */

const DEFAULT_QUEUE = 'nexus';
/** How long Redis may be silent before calls, or a worker that is starting, give up. */
const UNREACHABLE_AFTER = 10_000;

/**
 * A command waits for as long as it takes to reconnect, and is then sent again.
 * @type {RedisOptions}
 */
const REQUIRED = {
  autoResendUnfulfilledCommands: true,
  autoResubscribe: true,
  blockingTimeout: undefined,
  commandTimeout: undefined,
  // ioredis holds the process for this long when a connection that is already down is ended.
  disconnectTimeout: 100,
  enableOfflineQueue: true,
  enableReadyCheck: true,
  lazyConnect: false,
  maxRetriesPerRequest: null,
  replyMapping: 'legacy',
  socketTimeout: undefined,
};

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
 * An unescaped `/`, `?` or `#` in a password can leave a valid URL, whose host is part of the secret.
 * @param {unknown} text
 */
function isRedisUrl(text) {
  if (typeof text !== 'string' || !/^rediss?:\/\//.test(text)) return false;
  try {
    const { hostname, username, password, pathname, search, hash } = new URL(text);
    decodeURIComponent(`${username}:${password}`);
    return hostname !== '' && /^\/?\d*$/.test(pathname) && !search.includes('@') && hash === '';
  } catch {
    return false;
  }
}

/**
 * @param {string} name
 * @param {any} connection
 * @returns {RedisOptions & { url?: string }}
 */
function readConnection(name, connection) {
  const isClient = typeof connection?.duplicate === 'function';
  const isUsable = isClient ? connection.defineCommand && !connection.isCluster : connection;
  if (!isUsable || !['string', 'object'].includes(typeof connection)) {
    throw misuse(`${name} must be a redis:// URL, or ioredis options or a client for one server`);
  }
  const given = isClient ? connection.options : connection;
  const options = typeof given === 'string' ? { url: given } : { ...given };
  if ('url' in options && !isRedisUrl(options.url)) {
    throw misuse(
      `${name} must be a URL like redis://user:password@host:port/db or rediss://…, with the password percent-encoded`,
    );
  }
  if (options.keyPrefix) throw misuse(`${name} must have no keyPrefix, which BullMQ cannot use`);
  return options;
}

/**
 * @param {string} name
 * @param {unknown} queue
 */
function checkQueue(name, queue = DEFAULT_QUEUE) {
  if (typeof queue === 'string' && /^[^:\p{Cc}]{1,200}$/u.test(queue)) return queue;
  throw misuse(`${name} must be a name of 1 to 200 characters, with no colon`);
}

/**
 * Sends the commands of one tick in one write. Unlike ioredis's own pipelining, this holds none back
 * for an earlier one's answer, and changes nothing in what is sent again after a reconnection.
 * @param {Redis} redis
 */
function joinWrites(redis) {
  const send = redis.sendCommand;
  redis.sendCommand = (...args) => {
    const { stream } = redis;
    if (stream?.writableCorked === 0) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    return send.apply(redis, args);
  };
}

/** A Redis server, and the means to log in to it. */
class Server {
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
   * Opens a connection, which tries again within a second whenever it is down.
   * @param {(error: Error) => void} onError
   * @returns {Redis}
   */
  open(onError) {
    const { url, ...given } = this.#options;
    /** @type {any} */
    const options = {
      // A firewall may forget a connection that is quiet during a long task.
      keepAlive: 30_000,
      ...given,
      ...REQUIRED,
      retryStrategy: (/** @type {number} */ attempt) => Math.min(attempt * 50, 1000),
    };
    const redis = url ? new this.#Redis(url, options) : new this.#Redis(options);
    const { host, port, path, name, sentinels, password, sentinelPassword } = redis.options;
    this.#address = (sentinels ? name : path) ?? `${host}:${port}`;
    this.#secrets = [password, sentinelPassword].flatMap((each) => (each ? [String(each)] : []));
    joinWrites(redis);
    return redis.on('error', onError);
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
function serverFrom(name, connection) {
  if (connection !== undefined) return new Server(name, connection);
  const url = process.env.NEXUS_REDIS_URL;
  if (url) return new Server('NEXUS_REDIS_URL', url);
  throw misuse(`Give the URL of Redis, as ${name} or in NEXUS_REDIS_URL`);
}

/**
 * Whether the server has turned the connection down, so that trying again is of no use.
 * @param {Error} error
 */
function isRefusal(error) {
  return /^(WRONGPASS|NOAUTH|ERR invalid password|ERR DB index)/.test(error.message);
}

module.exports = { Server, UNREACHABLE_AFTER, checkQueue, isRefusal, serverFrom };
