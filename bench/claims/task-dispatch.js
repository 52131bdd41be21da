'use strict';

const assert = require('node:assert/strict');
const { setTimeout: sleep } = require('node:timers/promises');
const Nexus = require('../../lib/index.js');
const { interleave, mapValues, median, timePerCall } = require('../harness/measure.js');
const { startRivals } = require('../workers/rivals.js');

const ROW = { id: 7, name: 'An ordinary row', tags: ['a', 'b'], price: 9.5 };

/** The share of one core that this process uses while nothing is asked of it, in percent. */
async function idleUse() {
  await sleep(500);
  const start = process.cpuUsage();
  await sleep(2000);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 20_000;
}

module.exports = async () => {
  const echo = Nexus.task((value) => value);
  await timePerCall(echo, { inFlight: 256, milliseconds: 1500 });
  const idle = { label: 'Percent of a core used when idle', value: await idleUse(), atMost: 0.1 };

  const rivals = mapValues(await startRivals([1, 32]), (run) => (value) => run('echo', value));
  const calls = { 'nexus-parallel': echo, ...rivals };
  for (const call of Object.values(calls)) assert.deepEqual(await call(ROW), ROW);

  const measure = async (inFlight, value) => {
    const timed = (call) => () => timePerCall(() => call(value), { inFlight, milliseconds: 200 });
    const samples = await interleave(mapValues(calls, timed), 11);
    const [ours, ...others] = Object.values(samples).map(median);
    return { samples, share: ours / Math.min(...others) };
  };
  const [flood, single, rows] = [
    await measure(256, 1),
    await measure(1, 1),
    await measure(256, ROW),
  ];
  const capturing = () => timePerCall((index) => Nexus.run(() => index), { inFlight: 1 });
  const captures = await interleave({ 'nexus-parallel': capturing }, 3);
  return [
    {
      title: 'Microseconds an empty task, 256 in flight',
      samples: flood.samples,
      targets: [{ label: "Times the best rival's rate", value: 1 / flood.share, atLeast: 5 }],
    },
    {
      title: 'Microseconds an empty task, one in flight',
      samples: single.samples,
      targets: [
        { label: "Times the best rival's latency", value: single.share, atMost: 0.75 },
        idle,
      ],
    },
    { title: 'Microseconds to echo a small object, 256 in flight', samples: rows.samples },
    { title: 'Microseconds for `Nexus.run` to capture and call, one in flight', samples: captures },
  ];
};
