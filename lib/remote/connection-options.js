'use strict';

// Turns what a user gives for a connection into ioredis's options. An error never shows what was
// given, since it may hold a password.

const { misuse } = require('../errors.js');

/** @typedef {import('ioredis').RedisOptions & { url?: string }} ConnectionOptions */

const SENTINEL_URL = /^redis(s?)\+sentinel:\/\/(?:([^/?#]*)@)?([^/?#@]+)(\/.*)$/s;
const SENTINEL_PORT = 26379;
const SENTINEL_PARAMETERS = ['sentinelUsername', 'sentinelPassword'];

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
 * Reads `redis+sentinel://user:password@host:port,host:port/name/db`.
 * @param {string} text
 * @returns {ConnectionOptions | undefined} There are none if it is malformed.
 */
function parseSentinelUrl(text) {
  const [, secure, login = '', hosts, rest] = SENTINEL_URL.exec(text) ?? [];
  if (!hosts || rest.includes('@')) return undefined;
  try {
    const urls = hosts.split(',').map((host) => new URL(`redis://${login}@${host}${rest}`));
    const [{ username, password, pathname, searchParams, hash }] = urls;
    const [, name, db] = /^\/([^/]+)(?:\/(\d*))?$/.exec(pathname) ?? [];
    const isKnown = [...searchParams.keys()].every((key) => SENTINEL_PARAMETERS.includes(key));
    if (!name || !isKnown || hash !== '') return undefined;
    return {
      sentinels: urls.map(({ hostname, port }) => ({
        host: hostname.replace(/^\[(.*)\]$/, '$1'),
        port: Number(port || SENTINEL_PORT),
      })),
      name: decodeURIComponent(name),
      db: Number(db || 0),
      username: decodeURIComponent(username),
      password: decodeURIComponent(password),
      ...Object.fromEntries(searchParams),
      ...(secure ? { tls: {}, sentinelTLS: {}, enableTLSForSentinelMode: true } : {}),
    };
  } catch {
    return undefined;
  }
}

/**
 * @param {string} name What an error calls the connection.
 * @param {any} connection
 * @returns {ConnectionOptions}
 */
function readConnection(name, connection) {
  const isClient = typeof connection?.duplicate === 'function';
  const isUsable = isClient ? connection.defineCommand && !connection.isCluster : connection;
  if (!isUsable || !['string', 'object'].includes(typeof connection)) {
    throw misuse(`${name} must be a redis:// URL, or ioredis options or a client for one server`);
  }
  const given = isClient ? connection.options : connection;
  const options = typeof given === 'string' ? { url: given } : { ...given };
  if (options.keyPrefix) throw misuse(`${name} must have no keyPrefix, which BullMQ cannot use`);
  if (!('url' in options) || isRedisUrl(options.url)) return options;
  const { url, ...others } = options;
  const sentinel = parseSentinelUrl(String(url));
  if (sentinel) return { ...sentinel, ...others };
  throw misuse(
    `${name} must be a URL like redis://user:password@host:port/db, rediss://… or redis+sentinel://user:password@host:port,host:port/name/db, with the password percent-encoded`,
  );
}

module.exports = { readConnection };
