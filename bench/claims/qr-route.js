'use strict';

// wrk's 32 connections ask one Express 5 app for a different QR code each time. The constant reply
// has the same size as ours, and shows what Express alone can do. Ours can pass it, probably because
// results that arrive in batches let the server read many requests and then write many responses. The
// neon addon, in bench/neon-baseline, starts a thread for each request and uses the qrcode, image and
// base64 crates as they come.

const { interleave, mapValues } = require('../harness/measure.js');
const { POOL_AGAINST_MAIN, ratio } = require('../harness/report.js');
const { requestsPerSecond } = require('../harness/wrk.js');
const { NAMES, startContenders } = require('../qr/contenders.js');

const LOAD = { connections: 32, seconds: 3, script: require.resolve('../qr/links.lua') };
const TARGETS = { constant: 0.85, neon: 2.5, piscina: 10, qrcode: 20 };

module.exports = async () => {
  const servers = await startContenders();
  const samples = await interleave(
    mapValues(
      servers,
      ({ url }) =>
        () =>
          requestsPerSecond(url, LOAD),
    ),
    7,
  );
  const targets = Object.entries(TARGETS).map(([kind, atLeast]) => ({
    label: `Times the rate of ${NAMES[kind]}`,
    value: ratio(samples[NAMES.nexus], samples[NAMES[kind]]),
    atLeast,
    rival: NAMES[kind],
    threads: ['constant', 'qrcode'].includes(kind) ? POOL_AGAINST_MAIN : undefined,
  }));
  return [{ title: 'Requests a second', samples, targets }];
};
