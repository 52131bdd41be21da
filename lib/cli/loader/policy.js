'use strict';

// Which URLs code may be downloaded from.

const { isIPv4 } = require('node:net');

/** @param {string} hostname As `URL` gives it, with every spelling of an address made the same. */
function isLoopback(hostname) {
  if (isIPv4(hostname)) return hostname.startsWith('127.');
  return hostname === 'localhost' || hostname === '[::1]';
}

/**
 * @param {URL} url
 * @param {URL} [from] The URL that redirected to it.
 * @returns {string | undefined} Why it is refused, if it is.
 */
function objectionTo(url, from) {
  if (url.username || url.password)
    return 'a URL must hold no user name or password, which the lock file would record';
  if (url.protocol === 'https:') return undefined;
  if (url.protocol !== 'http:') return 'only https: and http: URLs are downloaded';
  if (from?.protocol === 'https:') return 'https: must not redirect to plain http:';
  if (isLoopback(url.hostname)) return undefined;
  return 'plain http: is allowed only from localhost, 127.0.0.0/8 and [::1]. Use https:';
}

module.exports = { objectionTo };
