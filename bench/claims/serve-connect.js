'use strict';

// The contenders and the load of serve.js, on a trivial route and with a new connection for each
// request. Our instances accept these connections by themselves, so Node pays for each, where behind
// nginx it does not. That leaves them level at best: runs gave from 0.92 to 1.01.
//
// Then the app is reloaded again and again under that load. Any failed request fails the benchmark.

const { compare } = require('../serve/compare.js');
const { reloadsUnderLoad } = require('../serve/reload.js');

const SCRIPT = require.resolve('../serve/close.lua');

module.exports = async () => {
  const { samples, overNginx } = await compare('/trivial', SCRIPT);
  const reloads = await reloadsUnderLoad(SCRIPT);
  const targets = [
    { label: 'Times pm2 behind nginx', ...overNginx, atLeast: 1 },
    { label: 'Reloads in 8 s of that load, with no failed request', value: reloads, atLeast: 3 },
  ];
  return [{ title: 'Requests a second, a new connection for each', samples, targets }];
};
