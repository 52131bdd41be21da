'use strict';

// The cost of a native task that returns its argument, with 256 in flight. Every contender has a
// thread a core. One rival is napi-rs's AsyncTask, built from bench/napi-baseline, which runs on
// libuv's pool. The other is Piscina, tried with several numbers of tasks a worker. CPU time is that
// of the whole process.

const assert = require('node:assert/strict');
const { readControl } = require('../../lib/calls/control.js');
const { NativeTask } = require('../../lib/native/pool.js');
const { buildAddon, loadAddon } = require('../harness/addon.js');
const { column, costPerCall, interleave, mapValues, median } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { THREADS, startRivals } = require('../workers/rivals.js');

const OURS = 'nexus-parallel';
const NAPI = 'napi-rs AsyncTask';

module.exports = async () => {
  // libuv reads this when its pool gets its first job, which has not happened yet.
  process.env.UV_THREADPOOL_SIZE = String(THREADS);
  buildAddon('napi-baseline');
  const echo = new NativeTask('probe.echo');
  const pools = await startRivals([1, 16, 128], ['Piscina']);
  const calls = {
    [OURS]: (value) => echo.run({ value }, 0, readControl({})),
    [NAPI]: loadAddon('napi-baseline').echo,
    ...mapValues(pools, (run) => (value) => run('echo', value)),
  };
  for (const call of Object.values(calls)) assert.equal(await call(7), 7);

  const results = await interleave(
    mapValues(calls, (call) => () => costPerCall(call, { inFlight: 256 })),
    7,
  );
  const [time, cpu] = [column(results, 'time'), column(results, 'cpu')];
  const [piscina] = Object.keys(pools).sort((a, b) => median(time[a]) - median(time[b]));
  const rate = (rival, atLeast) => ({
    label: `Times the rate of ${rival}`,
    rival,
    value: ratio(time[rival], time[OURS]),
    atLeast,
  });
  const share = (rival) => ({
    label: `Share of the CPU time of ${rival}`,
    rival,
    value: ratio(cpu[OURS], cpu[rival]),
  });
  return [
    {
      title: 'Microseconds an empty task',
      samples: time,
      targets: [rate(piscina, 5), rate(NAPI, 1)],
    },
    {
      title: 'Microseconds of CPU an empty task',
      samples: cpu,
      targets: [share(piscina), share(NAPI)],
    },
  ];
};
