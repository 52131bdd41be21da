'use strict';

// Only this file and command-writer.js know the insides of ioredis.

const { isIP } = require('node:net');
const { clearTimeout, now, setTimeout } = require('../timers.js');
const { speedUpWrites } = require('./command-writer.js');

/** @import { Redis, RedisOptions } from 'ioredis' */
/** @import { ConnectionOptions } from './connection-options.js' */

/** A connection that makes no progress for this many looks, a second apart, is made anew. */
const STALLED_AFTER = 5;
const LOOK_INTERVAL = 1000;
const LONGEST_RETRY_DELAY = 1000;

/** A primary gives these errors once it has become a replica. Scripts put them in mid-sentence. */
const DEMOTED = /(^|-)(READONLY|UNBLOCKED|MASTERDOWN|LOADING) /;
/** From `reconnectOnError`, this asks ioredis to reconnect and then send the command again. */
const RECONNECT_AND_RESEND = 2;

/** @type {RedisOptions} */
const DEFAULTS = {
  // A firewall may forget a connection that is quiet during a long task.
  keepAlive: 30_000,
  // A Sentinel that hangs must not keep the others from being asked.
  sentinelCommandTimeout: 2000,
};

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
  // After a planned failover the old primary takes writes for some seconds, and then drops them.
  failoverDetector: true,
  // It connects once it has been adjusted.
  lazyConnect: true,
  maxRetriesPerRequest: null,
  replyMapping: 'legacy',
  socketTimeout: undefined,
};

/**
 * Hosted services put many servers behind one address, and tell them apart by the name that a TLS
 * client asks for. `tls.connect` sends none unless it is told to.
 * @param {Redis} redis
 */
function sendServerName({ options }) {
  if (!options.tls || options.sentinels || options.path) return;
  const given = typeof options.tls === 'object' ? options.tls : {};
  const host = given.host ?? options.host ?? '';
  if (!isIP(host)) options.tls = { ...given, servername: given.servername ?? host };
}

/**
 * Keeps a connection from becoming ready on a read-only replica, so that it goes on trying until the
 * address leads to a primary.
 * @param {any} redis
 */
function insistOnPrimary(redis) {
  const { connector } = redis;
  const check = connector.check.bind(connector);
  connector.check = (/** @type {Record<string, string>} */ info) => {
    if (info.role !== 'slave' || info.slave_read_only === '0') return check(info);
    redis.emit('error', new Error('READONLY It is a replica, and takes no writes'));
    return false;
  };
}

/**
 * The connections on which ioredis hears of failovers must not keep an idle process alive.
 * @param {any} redis
 */
function limitSentinelSubscribers(redis) {
  const { connector } = redis;
  if (!connector.connectToSentinel) return;
  // In ioredis 5, news of a failover that comes while it reconnects ends the client for good.
  redis.on('close', () => connector.failoverDetector?.cleanup());
  const connect = connector.connectToSentinel.bind(connector);
  connector.connectToSentinel = (/** @type {unknown[]} */ ...args) => {
    const sentinel = connect(...args);
    if (sentinel.options.lazyConnect) sentinel.on('connect', () => sentinel.stream.unref());
    return sentinel;
  };
}

/** Counts the looks for which a connection has waited for Redis and got nowhere. */
class StallCounter {
  #looks = 0;
  #bytesRead = 0;
  #bytesUnsent = 0;

  /** @param {any} redis */
  look({ status, commandQueue, stream }) {
    const isWaiting = status === 'connect' || (status === 'ready' && commandQueue.length > 0);
    // No answer can come while a large value is on its way.
    const bytesUnsent = (stream?._parent ?? stream)?._handle?.writeQueueSize ?? 0;
    const hasMoved = stream?.bytesRead !== this.#bytesRead || bytesUnsent < this.#bytesUnsent;
    this.#bytesRead = stream?.bytesRead;
    this.#bytesUnsent = bytesUnsent;
    this.#looks = isWaiting && !hasMoved ? this.#looks + 1 : 0;
    return this.#looks;
  }
}

/**
 * The connections of one caller or one worker. They reconnect together when one of them finds that
 * its server has become a replica or gone silent, so that none stays behind after a failover.
 */
class ConnectionGroup {
  #Redis;
  #options;
  #onError;
  /** @type {Set<Redis>} It includes the blocking connection that BullMQ makes for a worker. */
  #all = new Set();
  /** @type {Map<Redis, StallCounter>} Those on which no command blocks for over a second. */
  #watched = new Map();
  #timer = setTimeout(() => this.#look(), LOOK_INTERVAL).unref();
  /** How often, in quick succession, it has been sent away by a replica. */
  #demotions = 0;
  #demotedAt = -Infinity;

  /**
   * @param {typeof Redis} RedisClass
   * @param {ConnectionOptions} options
   * @param {(error: Error) => void} onError
   */
  constructor(RedisClass, options, onError) {
    this.#Redis = RedisClass;
    this.#options = options;
    this.#onError = onError;
  }

  /** Opens a connection, which tries again within a second whenever it is down. */
  open() {
    const redis = this.#create({});
    this.#watched.set(redis, new StallCounter());
    return redis;
  }

  /** Drops the connections, and with them the commands not yet sent. */
  close() {
    clearTimeout(this.#timer);
    for (const redis of this.#all) if (redis.status !== 'end') redis.disconnect();
  }

  /** @param {RedisOptions} overrides */
  #create(overrides) {
    const { url, ...given } = this.#options;
    /** @type {any} */
    const options = {
      ...DEFAULTS,
      ...given,
      ...overrides,
      ...REQUIRED,
      retryStrategy: (/** @type {number} */ attempt) => this.#retryDelay(attempt),
      reconnectOnError: (/** @type {Error} */ error) =>
        DEMOTED.test(error.message) ? this.#onDemoted(error) : given.reconnectOnError?.(error),
    };
    /** @type {Redis} */
    const redis = url ? new this.#Redis(url, options) : new this.#Redis(options);
    for (const adjust of [
      speedUpWrites,
      sendServerName,
      insistOnPrimary,
      limitSentinelSubscribers,
    ]) {
      adjust(redis);
    }
    redis.duplicate = /** @type {any} */ (this.#create.bind(this));
    this.#all.add(redis);
    // A failure to connect is also an `error` event.
    redis
      .on('error', this.#onError)
      .connect()
      .catch(() => {});
    return redis;
  }

  /**
   * ioredis counts attempts afresh once it is ready, as it can be on a replica that hides its role.
   * @param {number} attempt
   */
  #retryDelay(attempt) {
    if (now() - this.#demotedAt > 2 * LONGEST_RETRY_DELAY) this.#demotions = 0;
    return Math.min((attempt + 4 * Math.max(0, this.#demotions - 1)) * 50, LONGEST_RETRY_DELAY);
  }

  /** @param {Error} error */
  #onDemoted(error) {
    // Every command that was on its way gives the same error.
    if (now() - this.#demotedAt >= 50) {
      this.#demotions++;
      this.#demotedAt = now();
      this.#reconnectAll(error);
    }
    return RECONNECT_AND_RESEND;
  }

  /** @param {Error} reason */
  #reconnectAll(reason) {
    this.#onError(reason);
    for (const redis of this.#all) {
      if (redis.status === 'ready' || redis.status === 'connect') redis.disconnect(true);
    }
  }

  /** A server that vanishes closes nothing, and TCP can take a quarter of an hour to give up. */
  #look() {
    this.#timer.refresh();
    const looks = [...this.#watched].map(([redis, counter]) => counter.look(redis));
    if (!looks.includes(STALLED_AFTER)) return;
    for (const redis of this.#watched.keys()) this.#watched.set(redis, new StallCounter());
    this.#reconnectAll(new Error(`It was silent for ${STALLED_AFTER * LOOK_INTERVAL} ms`));
  }
}

module.exports = { ConnectionGroup };
