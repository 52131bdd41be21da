'use strict';

const { interleave, mapValues } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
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
  }));
  return [{ title: 'Requests a second', samples, targets }];
};
