'use strict';

// What moving costs: wrk's 32 connections ask a route that only answers {"status":"ok"}.

const { interleave, mapValues } = require('../harness/measure.js');
const { POOL_AGAINST_MAIN, ratio } = require('../harness/report.js');
const { requestsPerSecond } = require('../harness/wrk.js');
const { startContenders } = require('../route/compare.js');

const LOAD = { connections: 32, seconds: 2 };

module.exports = async () => {
  const urls = await startContenders(['inline', 'Piscina', 'nexus-parallel'], '/trivial');
  const samples = await interleave(
    mapValues(urls, (url) => () => requestsPerSecond(`${url}/trivial`, LOAD)),
    5,
  );
  const value = 100 * ratio(samples['nexus-parallel'], samples.inline);
  const target = {
    label: 'Percent of inline',
    value,
    atLeast: 80,
    rival: 'inline',
    threads: POOL_AGAINST_MAIN,
  };
  return [
    {
      title: 'Requests a second, trivial route',
      samples,
      targets: [target],
      alsoShown: ['Piscina'],
    },
  ];
};
