'use strict';

// An Express route with 5 ms of CPU, on every core. wrk keeps 32 connections busy for 2 s a round, on
// the same cores. pm2 runs a process for each core, each on its own port, behind nginx with keep-alive.
// The worker threads accept from one shared descriptor. It needs wrk and nginx.

const { compare } = require('../serve/compare.js');

module.exports = async () => {
  const { samples, overOne, overRivals } = await compare('/burn');
  const targets = [
    { label: 'Times one process', ...overOne, atLeast: 1.7 },
    { label: 'Times the better of node:cluster and pm2', ...overRivals, atLeast: 0.95 },
  ];
  return [{ title: 'Requests a second, 5 ms of CPU each', samples, targets }];
};
