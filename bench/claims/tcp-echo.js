'use strict';

// A gigabyte over one connection, which each server pipes back into itself.

const net = require('node:net');
const { ratio } = require('../harness/report.js');
const { OURS, THREADS, withServers } = require('../net/compare.js');

const BLOCK = Buffer.alloc(2 ** 20, 'echo');
const TOTAL = 1000 * BLOCK.length;

/** Sends a gigabyte over one connection and reads it back. Gives megabytes a second. */
function echo(url) {
  return new Promise((resolve, reject) => {
    const start = performance.now();
    let [sent, received] = [0, 0];
    const callback = (count) => {
      received += count;
      if (received < TOTAL) return;
      socket.destroy();
      resolve(TOTAL / 1000 / (performance.now() - start));
    };
    const { hostname: host, port } = new URL(url);
    const socket = net.connect({ host, port, onread: { buffer: Buffer.alloc(2 ** 20), callback } });
    const send = () => {
      sent += BLOCK.length;
      if (sent <= TOTAL) socket.write(BLOCK, send);
    };
    socket.on('error', reject).on('connect', send);
  });
}

module.exports = () =>
  withServers('tcp', [], async (compare, rival) => {
    const samples = await compare(echo, 5);
    const value = ratio(samples[OURS], samples[rival]);
    const targets = [
      { label: `Times as fast as ${rival}`, value, atLeast: 1, rival, threads: THREADS },
    ];
    return [{ title: 'TCP echo: megabytes a second', samples, targets }];
  });
