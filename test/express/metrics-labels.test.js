'use strict';

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { after, test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const express = require('express');
const client = require('prom-client');
const Nexus = require('nexus-parallel');
const { combine, countersOf } = require('../../lib/serve/readings.js');
const { readHere } = require('../../lib/express/metrics.js');
const { listen } = require('../support/http.js');

const isRequired = process.env.CI && process.platform === 'linux';
const skip = spawnSync('promtool', ['--version']).status !== 0 && !isRequired && 'needs promtool';
const ODD_NAME = 'a"b\\c\nd} 1 é';

function scrape() {
  let text;
  Nexus.metrics()(
    {},
    {
      setHeader() {},
      end: (body) => {
        text = body;
      },
    },
  );
  return text;
}

const sampleIn = (text, series) =>
  Number(
    text
      .split('\n')
      .find((line) => line.startsWith(`nexus_${series} `))
      ?.split(' ')
      .at(-1),
  );

after(() => Nexus.close());

test('calls are counted by pool and task, and blocks by route', async (t) => {
  const pool = Nexus.pool({ name: 'exports', threads: 1, maxQueueBytes: 10_000 });
  const wait = pool.task(
    (time) =>
      new Promise((resolve, reject) => (time ? setTimeout(resolve, time) : reject(new Error()))),
    { name: 'wait' },
  );
  await Promise.allSettled([
    wait(60),
    wait(0),
    wait('a'.repeat(20_000)),
    pool.task(() => 1, { name: ODD_NAME })(),
  ]);
  const monitors = [Nexus.monitor({ threshold: 100 }), Nexus.monitor({ threshold: 100 })];
  const app = express().get('/orders/:id', (_request, response) => {
    for (const end = Date.now() + 150; Date.now() < end; );
    response.end();
  });
  await fetch(`${await listen(t, app)}/orders/7`);
  await sleep(5);
  for (const monitor of monitors) monitor.stop();

  const text = scrape();
  const labels = 'pool="exports",task="wait"';
  for (const [series, value] of Object.entries({
    'pool_threads{pool="exports"}': 1,
    [`calls_total{${labels},outcome="completed"}`]: 1,
    [`calls_total{${labels},outcome="failed"}`]: 1,
    [`calls_total{${labels},outcome="refused"}`]: 1,
    [`call_run_seconds_bucket{${labels},le="30"}`]: 2,
    [`call_run_seconds_bucket{${labels},le="+Inf"}`]: 2,
    [`call_wait_seconds_count{${labels}}`]: 2,
    'call_run_seconds_count{pool="exports",task="a\\"b\\\\c\\nd} 1 é"}': 1,
    'event_loop_block_seconds_bucket{route="GET /orders/:id",le="0.1"}': 0,
    'event_loop_block_seconds_count{route="GET /orders/:id"}': 1,
  })) {
    assert.equal(sampleIn(text, series), value, series);
  }
  assert(sampleIn(text, `call_run_seconds_bucket{${labels},le="0.05"}`) < 2);
  assert(sampleIn(text, `call_run_seconds_sum{${labels}}`) > 0.05);
});

test('the instances of a server add up, and one that ends takes no count away', () => {
  const reading = JSON.parse(JSON.stringify({ ...readHere(), connections: 0, requests: 0 }));
  const { calls, pools, blocks } = combine([reading, countersOf(reading), combine([])]);
  const { completed, run } = calls.find(({ labels }) => labels[1] === 'wait');
  assert.deepEqual([completed, run.buckets.reduce((a, b) => a + b)], [2, 4]);
  assert.deepEqual(pools, reading.pools);
  assert.equal(blocks[0].duration.sum, 2 * reading.blocks[0].duration.sum);
});

test('an app’s prom-client registry gets the same series', async () => {
  const namesIn = (text) => text.match(/^nexus_.*(?= )/gm);
  Nexus.metrics.register(client);
  Nexus.metrics.register(client);
  await Nexus.hash('md5', 'abc');
  const text = await client.register.metrics();
  assert.deepEqual(namesIn(text), namesIn(scrape()));
  assert.equal(sampleIn(text, 'tasks_completed_total'), Nexus.stats().completed);

  const own = new client.Registry(client.Registry.OPENMETRICS_CONTENT_TYPE);
  Nexus.metrics.register(client, own);
  assert.deepEqual(namesIn(await own.metrics()), namesIn(text));
  assert.throws(() => Nexus.metrics.register({}), /client must be the prom-client module/);
});

test('the number of label values is bounded, and no call goes uncounted', async (t) => {
  Nexus.configure({ sameThread: true });
  t.after(() => Nexus.configure({ sameThread: false }));
  const names = ['\uD800', '\uD801', ...Array.from({ length: 300 }, (_, index) => `task ${index}`)];
  for (const name of names) await Nexus.task(() => 1, { name })();
  const lines = scrape().match(/^nexus_calls_total.*"completed".*/gm);
  assert.equal(lines.length, 201);
  assert.equal(
    lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0),
    Nexus.stats().completed,
  );
  assert.match(lines.at(-1), /pool="\(other\)",task="\(other\)"/);
});

test('promtool accepts all of it', { skip }, async () => {
  for (const input of [scrape(), await client.register.metrics()]) {
    const { status, stdout, stderr } = spawnSync('promtool', ['check', 'metrics'], {
      input,
      encoding: 'utf8',
    });
    assert.deepEqual({ status, said: stdout + stderr }, { status: 0, said: '' });
  }
});
