'use strict';

// An echo through one Redis on loopback, with one worker process that holds 64 jobs at once. The rival
// is the fastest of three ways to get a result from BullMQ alone. It needs redis-server.
//
// BullMQ's worker answers on its event loop. Ours hands each job to a thread, which costs about 30 µs
// of CPU a call, and our caller makes up for that by adding the jobs of a tick in one script. Each
// thread also compiles its own code, which slows the first rounds.

const assert = require('node:assert/strict');
const { randomBytes } = require('node:crypto');
const { startRedis } = require('../../test/support/redis.js');
const { interleave, mapValues, median, timePerCall } = require('../harness/measure.js');
const { POOL_AGAINST_MAIN } = require('../harness/report.js');
const { byListening, byWaiting } = require('../remote/bare.js');
const { startTasks } = require('../remote/ours.js');

const CONCURRENCY = 64;
const ROW = { id: 7, name: 'An ordinary row', tags: ['a', 'b'], price: 9.5 };
const BYTES = randomBytes(100_000);

module.exports = async () => {
  const { url } = await startRedis();
  const ours = (await startTasks(url, ['--concurrency', String(CONCURRENCY)])).echo;
  const bare = {
    'BullMQ, waitUntilFinished': await byWaiting({ url }, CONCURRENCY),
    'BullMQ, one events listener': await byListening({ url }, CONCURRENCY),
    'BullMQ, one listener, pipelined': await byListening(
      { url, enableAutoPipelining: true },
      CONCURRENCY,
    ),
  };
  const viaBase64 = (call) => async (bytes) =>
    Buffer.from((await call({ bytes: bytes.toString('base64') })).bytes, 'base64');

  const table = async (title, rivals, value, inFlight, milliseconds) => {
    const calls = { 'nexus-parallel': ours, ...rivals };
    for (const call of Object.values(calls)) assert.deepEqual(await call(value), value);
    const rate = (call) => async () =>
      1e6 / (await timePerCall(() => call(value), { inFlight, milliseconds }));
    const samples = await interleave(mapValues(calls, rate), 9);
    const [rival] = Object.keys(rivals).sort((a, b) => median(samples[b]) - median(samples[a]));
    const share = median(samples['nexus-parallel']) / median(samples[rival]);
    const targets = [
      {
        label: "Times bare BullMQ's best rate",
        value: share,
        atLeast: 0.9,
        rival,
        threads: POOL_AGAINST_MAIN,
      },
    ];
    return { title, samples, targets };
  };
  return [
    await table('Small objects echoed a second, 256 in flight', bare, ROW, 256, 700),
    await table('Small objects echoed a second, one in flight', bare, ROW, 1, 300),
    await table(
      '100 kB Buffers echoed a second, 16 in flight',
      mapValues(bare, viaBase64),
      BYTES,
      16,
      300,
    ),
  ];
};
