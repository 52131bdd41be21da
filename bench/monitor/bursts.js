'use strict';

// A few percent drown in this machine's drift over the second that wrk runs at least. So servers
// take turns at bursts of some hundred requests, over connections that stay open.

const { once } = require('node:events');
const net = require('node:net');
const { interleave, mapValues } = require('../harness/measure.js');

const CONNECTIONS = 32;
const BURST = 512;
const BURSTS_A_SAMPLE = 20;

/**
 * @param {string} url
 * @returns {Promise<() => Promise<number>>} Sends a burst, and gives its milliseconds.
 */
async function connect(url) {
  const { hostname, port, pathname } = new URL(url);
  const request = `GET ${pathname} HTTP/1.1\r\nHost: ${hostname}\r\n\r\n`;
  const sockets = Array.from({ length: CONNECTIONS }, () => net.connect(Number(port), hostname));
  await Promise.all(sockets.map((socket) => once(socket, 'connect')));
  return async () => {
    const start = performance.now();
    let left = BURST;
    const lane = async (socket) => {
      while (left-- > 0) {
        socket.write(request);
        const reply = String((await once(socket, 'data'))[0]);
        if (!reply.endsWith('{"status":"ok"}')) throw new Error(`A request failed:\n${reply}`);
      }
    };
    await Promise.all(sockets.map(lane));
    return performance.now() - start;
  };
}

/**
 * @param {Record<string, string>} urls By contender.
 * @param {number} rounds
 * @returns {Promise<Record<string, number[]>>} Requests a second.
 */
async function ratesInBursts(urls, rounds) {
  const bursts = {};
  for (const [name, url] of Object.entries(urls)) bursts[name] = await connect(url);
  const rates = mapValues(urls, () => []);
  for (let round = -2; round < rounds; round++) {
    const times = await interleave(bursts, BURSTS_A_SAMPLE);
    for (const [name, each] of Object.entries(round < 0 ? {} : times)) {
      rates[name].push((1000 * BURST * each.length) / each.reduce((sum, time) => sum + time));
    }
  }
  return rates;
}

module.exports = { ratesInBursts };
