'use strict';

// From what length a task pays for going through Redis: the same arithmetic on the local pool and on a
// worker, 16 calls in flight. Caller, Redis and worker share the cores, so what is lost is their
// overhead. There is no network delay. It needs redis-server.

const assert = require('node:assert/strict');
const Nexus = require('../../lib/index.js');
const { startRedis } = require('../../test/support/redis.js');
const { interleave, mapValues, median, timePerCall } = require('../harness/measure.js');
const { startTasks } = require('../remote/ours.js');
const { burn } = require('../remote/tasks.js');

const LENGTHS = [0.1, 1, 5, 20];
const LOAD = { inFlight: 16, milliseconds: 500 };

function roundsPerMillisecond() {
  const samples = Array.from({ length: 9 }, () => {
    const start = performance.now();
    burn(1e7);
    return 1e7 / (performance.now() - start);
  });
  return median(samples);
}

/** The microseconds of this process's CPU that a call takes. */
async function cpuPerCall(call) {
  const [cpu, start] = [process.cpuUsage(), performance.now()];
  const each = await timePerCall(call, LOAD);
  const { user, system } = process.cpuUsage(cpu);
  return ((user + system) * each) / ((performance.now() - start) * 1000);
}

module.exports = async () => {
  const remote = await startTasks((await startRedis()).url);
  const local = Nexus.offload(require.resolve('../remote/tasks.js'));
  const pace = roundsPerMillisecond();
  await timePerCall(() => remote.burn(1), { inFlight: 256, milliseconds: 3000 });

  const [shares, costs] = [{}, {}];
  for (const length of LENGTHS) {
    const rounds = Math.round(length * pace);
    const calls = mapValues({ local, remote }, (tasks) => () => tasks.burn(rounds));
    for (const call of Object.values(calls)) assert.equal(await call(), burn(rounds));
    const times = await interleave(
      mapValues(calls, (call) => () => timePerCall(call, LOAD)),
      5,
    );
    const name = `Tasks of ${length} ms`;
    shares[name] = times.local.map((time, round) => (100 * time) / times.remote[round]);
    Object.assign(costs, await interleave({ [name]: () => cpuPerCall(calls.remote) }, 3));
  }
  return [
    {
      title: "Percent of the local pool's rate, with Redis and worker on one machine",
      samples: shares,
    },
    { title: "Microseconds of the caller's CPU for a remote call", samples: costs },
  ];
};
