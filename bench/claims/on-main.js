'use strict';

// A round trip through `Nexus.onMain` beside an empty task's, both with one in flight on one worker.

const assert = require('node:assert/strict');
const Nexus = require('../../lib/index.js');
const { interleave } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');

const TRIPS = 5000;

async function tripsOf(call, count) {
  for (let trip = 0; trip < count; trip++) assert.equal(await call(trip), trip);
}

module.exports = async () => {
  Nexus.configure({ threads: 1 });
  const [toWorker, toMain] = [Nexus.task((n) => n), Nexus.onMain((n) => n)];
  const fromWorker = Nexus.task((count) => tripsOf(toMain, count));
  const timed = (run) => async () => {
    const start = performance.now();
    await run();
    return ((performance.now() - start) * 1000) / TRIPS;
  };
  const samples = await interleave(
    {
      'A call through onMain': timed(() => fromWorker(TRIPS)),
      'An empty task': timed(() => tripsOf(toWorker, TRIPS)),
    },
    11,
  );
  const value = ratio(...Object.values(samples));
  const targets = [
    {
      label: "Times an empty task's",
      value,
      atMost: 2,
      ours: 'A call through onMain',
      rival: 'An empty task',
    },
  ];
  return [{ title: 'Microseconds a round trip', samples, targets }];
};
