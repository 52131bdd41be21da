'use strict';

// Four clients keep a heavy route busy, while a light route is asked at a steady rate.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const os = require('node:os');
const path = require('node:path');
const { interleave, mapValues } = require('../harness/measure.js');
const { POOL_AGAINST_MAIN, ratio } = require('../harness/report.js');
const { startServer } = require('../harness/server.js');
const { requestsPerSecond } = require('../harness/wrk.js');
const { buildReport } = require('./work.js');

const CONTENDERS = ['inline', 'node:cluster', 'Piscina', 'nexus-parallel'];
const LOAD = { connections: 4, seconds: 3 };
const ROUNDS = 3;
/** Probes go out by the clock, so a blocked server is charged for each one that it holds up. */
const PROBE_INTERVAL = 10;
const PROBE_CONNECTIONS = 100;
/** Requests that are made one after another, to take the main thread's time for each. */
const TIMED_REQUESTS = 8;

/**
 * Starts each contender, and checks that they answer a request alike.
 * @param {string[]} names
 * @param {string} route
 * @param {RequestInit} [init]
 */
async function startContenders(names, route, init) {
  const urls = {};
  let expected;
  for (const name of names) {
    urls[name] = (await startServer(require.resolve('./server.js'), [name])).url;
    const response = await fetch(urls[name] + route, init);
    const answer = [response.status, response.headers.get('etag'), await response.text()];
    expected ??= answer;
    assert.deepEqual(answer, expected, name);
  }
  return urls;
}

/**
 * @param {string} url
 * @param {http.RequestOptions} options
 * @param {Buffer} [body]
 */
async function timeRequest(url, options, body) {
  const start = performance.now();
  const [response] = await once(http.request(url, options).end(body), 'response');
  await once(response.resume(), 'end');
  assert.equal(response.statusCode, 200);
  return performance.now() - start;
}

/**
 * @param {string} url
 * @param {string} route
 * @param {Buffer} [body]
 */
async function measure(url, route, body) {
  // A busy server is slow to accept, so the probes' connections are opened beforehand.
  const agent = new http.Agent({ keepAlive: true, scheduling: 'fifo' });
  await Promise.all(
    Array.from({ length: PROBE_CONNECTIONS }, () => timeRequest(`${url}/light`, { agent })),
  );
  const probes = [];
  const timer = setInterval(
    () => probes.push(timeRequest(`${url}/light`, { agent })),
    PROBE_INTERVAL,
  );
  const script = body && path.join(__dirname, 'post.lua');
  const rate = await requestsPerSecond(url + route, { ...LOAD, script });
  clearInterval(timer);
  const latencies = (await Promise.all(probes)).sort((a, b) => a - b);

  agent.destroy();
  const p99 = latencies[Math.ceil(latencies.length * 0.99) - 1];
  return { rate, p99, time: await mainThreadTime(url, route, body) };
}

/**
 * @param {string} url
 * @param {string} route
 * @param {Buffer} [body]
 */
async function mainThreadTime(url, route, body) {
  const agent = new http.Agent({ keepAlive: true });
  const post = body && { method: 'POST', headers: { 'content-type': 'application/json' } };
  const heavy = () => timeRequest(url + route, { agent, ...post }, body);
  const clock = async () => (await fetch(`${url}/main-thread-time`)).json();
  // These wait for the requests that wrk has left behind.
  await Promise.all([heavy(), heavy()]);
  const before = await clock();
  for (let count = 0; count < TIMED_REQUESTS; count++) await heavy();
  const time = ((await clock()) - before) / TIMED_REQUESTS;
  agent.destroy();
  return time;
}

/** @param {'/send' | '/receive'} route */
async function compareHeavy(route) {
  const body = route === '/receive' ? Buffer.from(JSON.stringify(buildReport())) : undefined;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'nexus-route-'));
  process.on('exit', () => fs.rmSync(folder, { recursive: true }));
  process.env.BODY_FILE = path.join(folder, 'body.json');
  fs.writeFileSync(process.env.BODY_FILE, body ?? '');

  const post = body && { method: 'POST', body, headers: { 'content-type': 'application/json' } };
  const urls = await startContenders(CONTENDERS, route, post);
  const results = await interleave(
    mapValues(urls, (url) => () => measure(url, route, body)),
    ROUNDS,
  );
  const [p99, time, rate] = ['p99', 'time', 'rate'].map((key) =>
    mapValues(results, (rounds) => rounds.map((round) => round[key])),
  );
  // A cluster has a main thread in each process, and each spends what the inline app's does.
  delete time['node:cluster'];
  if (body) {
    const floor = { 'Only reading the body': () => mainThreadTime(urls.inline, '/discard', body) };
    Object.assign(time, await interleave(floor, ROUNDS));
  }
  const ours = 'nexus-parallel';
  const cores = os.availableParallelism();
  const overCluster = {
    rival: 'node:cluster',
    threads: `${cores} and the loop against ${cores} loops`,
  };
  return [
    {
      title: "A light route's p99, in milliseconds",
      samples: p99,
      targets: [
        {
          label: 'Times lower than node:cluster',
          value: ratio(p99['node:cluster'], p99[ours]),
          atLeast: 10,
          ...overCluster,
        },
      ],
      alsoShown: ['inline', 'Piscina'],
    },
    {
      title: 'Main-thread milliseconds for a heavy request',
      samples: time,
      targets: [
        {
          label: 'Percent of inline',
          value: 100 * ratio(time[ours], time.inline),
          atMost: 5,
          rival: 'inline',
        },
      ],
      alsoShown: ['Piscina'],
    },
    {
      title: 'Heavy requests a second',
      samples: rate,
      targets: [
        {
          label: 'Times inline',
          value: ratio(rate[ours], rate.inline),
          atLeast: 1,
          rival: 'inline',
          threads: POOL_AGAINST_MAIN,
        },
        {
          label: 'Percent of node:cluster',
          value: 100 * ratio(rate[ours], rate['node:cluster']),
          atLeast: 85,
          ...overCluster,
        },
      ],
      alsoShown: ['Piscina'],
    },
  ];
}

module.exports = { compareHeavy, startContenders };
