'use strict';

// A response's status and headers, as they pass from one thread's response to the other's.

/** @import { ServerResponse } from 'node:http' */

/**
 * `headers` has names and values in turn. `removed` matters even for headers that were never set:
 * it keeps Node from adding its own.
 * @typedef {[status: number, message: string | null, sendsDate: boolean, removed: string[], headers: any[], keepsAlive: boolean]} Head
 */

/**
 * Node takes any value for a header, and makes text of it when the head is written.
 * @param {unknown} value
 * @returns {any}
 */
function plainHeader(value) {
  if (typeof value === 'string' || typeof value === 'number') return value;
  return Array.isArray(value) ? value.map(plainHeader) : String(value);
}

/**
 * @param {any} response
 * @param {string[]} removed
 * @param {Head} [known] What the other thread has. Headers that are still the same are left out.
 * @returns {Head}
 */
function readHead(response, removed, known) {
  const headers = [];
  for (const name of response.getRawHeaderNames()) {
    const value = plainHeader(response.getHeader(name));
    if (!known || removed.includes(name.toLowerCase()) || valueIn(known, name) !== value)
      headers.push(name, value);
  }
  const { statusCode, statusMessage, sendDate, shouldKeepAlive } = response;
  return [statusCode, statusMessage ?? null, sendDate, removed, headers, shouldKeepAlive];
}

/**
 * @param {Head} head
 * @param {string} name
 */
function valueIn(head, name) {
  const headers = head[4];
  for (let at = 0; at < headers.length; at += 2) if (headers[at] === name) return headers[at + 1];
}

/**
 * @param {ServerResponse} response
 * @param {Head} head
 */
function applyHead(response, [status, message, sendsDate, removed, headers, keepsAlive]) {
  for (const name of removed) response.removeHeader(name);
  for (let at = 0; at < headers.length; at += 2) response.setHeader(headers[at], headers[at + 1]);
  if (response.statusCode !== status) response.statusCode = status;
  if (message !== null) response.statusMessage = message;
  if (!sendsDate) response.sendDate = false;
  if (!keepsAlive) response.shouldKeepAlive = false;
}

module.exports = { applyHead, plainHeader, readHead };
