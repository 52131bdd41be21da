'use strict';

const assert = require('node:assert/strict');
const { readControl } = require('../../lib/calls/control.js');
const { NativeTask } = require('../../lib/native/pool.js');
const { interleave, mapValues, median, timePerCall } = require('../harness/measure.js');
const { startRivals } = require('../workers/rivals.js');

module.exports = async () => {
  const echo = new NativeTask('probe.echo');
  const calls = { 'nexus-parallel': (value) => echo.run({ value }, 0, readControl({})) };
  for (const [name, run] of Object.entries(await startRivals([1, 16, 128], ['Piscina']))) {
    calls[name] = (value) => run('echo', value);
  }
  for (const call of Object.values(calls)) assert.equal(await call(7), 7);

  const samples = await interleave(
    mapValues(calls, (call) => () => timePerCall(call, { inFlight: 256 })),
    7,
  );
  const [ours, ...rivals] = Object.values(samples).map(median);
  const target = {
    label: 'Times the best rate of Piscina',
    value: Math.min(...rivals) / ours,
    atLeast: 5,
  };
  return [{ title: 'Microseconds an empty task', samples, targets: [target] }];
};
