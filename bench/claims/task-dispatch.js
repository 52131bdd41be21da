'use strict';

// The cost of a JavaScript task that returns its argument, beside Piscina, tinypool and workerpool.
// Every pool has a thread for each core. Piscina and tinypool are tried with 1 and with 32 tasks sent
// to a worker at a time, and the best of all counts. CPU time is that of all threads, polling included.
//
// In a flood the main thread is the limit, and its profile is flat: encoding, admission, the call's
// object and promise, and the counts for stats and metrics each take a small share.

const assert = require('node:assert/strict');
const { setTimeout: sleep } = require('node:timers/promises');
const Nexus = require('../../lib/index.js');
const {
  column,
  costPerCall,
  interleave,
  mapValues,
  median,
  timePerCall,
} = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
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

/** The name of the rival with the lowest median, among those whose name starts as given. */
function fastestRival(samples, prefix = '') {
  const names = Object.keys(samples).filter(
    (name) => name !== 'nexus-parallel' && name.startsWith(prefix),
  );
  return names.sort((a, b) => median(samples[a]) - median(samples[b]))[0];
}

module.exports = async () => {
  const echo = Nexus.task((value) => value);
  await timePerCall(echo, { inFlight: 256, milliseconds: 1500 });
  const idle = { label: 'Percent of a core used when idle', value: await idleUse(), atMost: 0.1 };

  const rivals = mapValues(await startRivals([1, 32]), (run) => (value) => run('echo', value));
  const calls = { 'nexus-parallel': echo, ...rivals };
  for (const call of Object.values(calls)) assert.deepEqual(await call(ROW), ROW);

  const measure = async (inFlight, value) => {
    const timed = (call) => () => costPerCall(() => call(value), { inFlight, milliseconds: 200 });
    const results = await interleave(mapValues(calls, timed), 11);
    return { time: column(results, 'time'), cpu: column(results, 'cpu') };
  };
  const [flood, single, rows] = [
    await measure(256, 1),
    await measure(1, 1),
    await measure(256, ROW),
  ];
  const capturing = () => timePerCall((index) => Nexus.run(() => index), { inFlight: 1 });
  const captures = await interleave({ 'nexus-parallel': capturing }, 3);
  const piscina = fastestRival(flood.time, 'Piscina');
  const best = fastestRival(single.time);
  const timesOurs = (samples, rival) => ratio(samples[rival], samples['nexus-parallel']);
  const cpuTarget = (samples, rival) => ({
    label: "Times the rival's CPU time",
    value: 1 / timesOurs(samples, rival),
    rival,
  });
  return [
    {
      title: 'Microseconds an empty task, 256 in flight',
      samples: flood.time,
      alsoShown: [fastestRival(flood.time, 'tinypool')],
      targets: [
        {
          label: "Times Piscina's rate",
          value: timesOurs(flood.time, piscina),
          atLeast: 12,
          rival: piscina,
        },
      ],
    },
    {
      title: 'Microseconds of CPU time for it',
      samples: flood.cpu,
      targets: [cpuTarget(flood.cpu, piscina)],
    },
    {
      title: 'Microseconds an empty task, one in flight',
      samples: single.time,
      targets: [
        {
          label: "Times the best rival's latency",
          value: 1 / timesOurs(single.time, best),
          atMost: 0.1,
          rival: best,
        },
        idle,
      ],
    },
    {
      title: 'Microseconds of CPU time for that',
      samples: single.cpu,
      targets: [cpuTarget(single.cpu, best)],
    },
    { title: 'Microseconds to echo a small object, 256 in flight', samples: rows.time },
    { title: 'Microseconds for `Nexus.run` to capture and call, one in flight', samples: captures },
  ];
};
