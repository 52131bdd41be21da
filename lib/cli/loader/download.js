'use strict';

// Fetches one module, within the policy and the limits.

const { NexusError } = require('../../errors.js');
const { importError } = require('./errors.js');
const { objectionTo } = require('./policy.js');

/** @typedef {{ url: string, bytes: Uint8Array }} Download `url` is where any redirects ended. */

const LIMITS = Object.freeze({ bytes: 64 * 2 ** 20, redirects: 20, milliseconds: 120_000 });
const REDIRECTS = [301, 302, 303, 307, 308];

/**
 * @param {URL} start
 * @param {AbortSignal} signal
 * @param {number} most
 */
async function follow(start, signal, most) {
  /** @type {URL | undefined} */
  let from;
  let url = start;
  for (let count = 0; count <= most; count++) {
    const objection = objectionTo(url, from);
    if (objection) throw importError(url, from ? `${objection} (${from} led there)` : objection);
    const response = await fetch(url, { redirect: 'manual', signal });
    const location = response.headers.get('location');
    if (!REDIRECTS.includes(response.status) || location === null) return { url, response };
    await response.body?.cancel();
    from = url;
    url = Object.assign(new URL(location, url), { hash: '' });
  }
  throw importError(start, `it redirects more than ${most} times`);
}

/**
 * Counts the bytes as they are decompressed, so neither a false length nor gzip gets past the limit.
 * @param {URL} url
 * @param {Response} response
 * @param {number} most
 */
async function readModule(url, { status, statusText, headers, body }, most) {
  if (status !== 200) throw importError(url, `the server answered ${status} ${statusText}`.trim());
  const chunks = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > most) throw importError(url, `it is over ${most} bytes`, 'ERR_NEXUS_TOO_LARGE');
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  // A sign-in page must not be pinned in the module's place. Some servers call any text HTML.
  const isPage =
    /^text\/html/i.test(headers.get('content-type') ?? '') &&
    /^\s*</.test(bytes.toString('utf8', 0, 1024));
  if (isPage) throw importError(url, 'it is a web page, and not a module');
  return bytes;
}

/**
 * @param {string} href
 * @param {Record<keyof typeof LIMITS, number>} [limits]
 * @returns {Promise<Download>}
 */
async function download(href, limits = LIMITS) {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), limits.milliseconds);
  try {
    const { url, response } = await follow(new URL(href), controller.signal, limits.redirects);
    return { url: url.href, bytes: await readModule(url, response, limits.bytes) };
  } catch (/** @type {any} */ error) {
    if (error instanceof NexusError) throw error;
    if (controller.signal.aborted)
      throw importError(href, `it took over ${limits.milliseconds} ms`);
    // All that `fetch` itself says is that it failed.
    const cause = error.cause ?? error;
    throw importError(href, cause.message || cause.code);
  } finally {
    clearTimeout(timer);
    controller.abort();
  }
}

module.exports = { LIMITS, download };
