'use strict';

// The servers of qr-route at a steady rate. Artillery asks for 356 and for 100 codes a second, for 10
// s a round, and probes /health alongside. There are three rounds at 356 and one at 100.
// bench/artillery/qr.yml takes a target, so you can run it on your own app.
//
// It installs artillery under bench/artillery, which needs Node 22.18 or later. On an older Node,
// point ARTILLERY_NODE at a newer one.

const { installArtillery, runArtillery } = require('../artillery/run.js');
const { mapValues } = require('../harness/measure.js');
const { POOL_AGAINST_MAIN, ratio } = require('../harness/report.js');
const { requestsPerSecond } = require('../harness/wrk.js');
const { NAMES, startContenders } = require('../qr/contenders.js');

const ROUNDS = 3;
const WARM_UP = { connections: 4, seconds: 2, script: require.resolve('../qr/links.lua') };

/**
 * @param {{ url: string, loopDelay(): Promise<number> }} server
 * @param {number} rate
 */
async function measure(server, rate) {
  await server.loopDelay();
  const { counters, summaries } = await runArtillery('qr.yml', `rate${rate}`, server.url);
  const p99 = (name) => summaries[`plugins.metrics-by-endpoint.response_time.${name}`].p99;
  return {
    code: p99('code'),
    health: p99('health'),
    loop: await server.loopDelay(),
    failures: counters['http.requests'] - counters['http.codes.200'],
  };
}

module.exports = async () => {
  installArtillery();
  const servers = await startContenders();
  for (const { url } of Object.values(servers)) await requestsPerSecond(url, WARM_UP);

  const tables = [];
  for (const rate of [356, 100]) {
    const runs = mapValues(servers, () => []);
    for (let round = 0; round < (rate === 356 ? ROUNDS : 1); round++) {
      for (const [name, server] of Object.entries(servers))
        runs[name].push(await measure(server, rate));
    }
    const table = (key, title, lowerThanRival) => {
      const samples = mapValues(runs, (list) => list.map((run) => run[key]));
      const value = ratio(samples[NAMES.qrcode], samples[NAMES.nexus]);
      const targets =
        lowerThanRival && rate === 356
          ? [
              {
                label: 'Times lower than qrcode',
                value,
                atLeast: 5,
                rival: NAMES.qrcode,
                threads: POOL_AGAINST_MAIN,
              },
            ]
          : [];
      return { title: `${title} at ${rate} a second, ms`, samples, targets };
    };
    const responses = table('code', 'Response p99', true);
    const failures = runs[NAMES.nexus].reduce((sum, run) => sum + run.failures, 0);
    responses.targets.push({ label: 'Failed requests', value: failures, atMost: 0 });
    responses.alsoShown = [NAMES.neon, NAMES.piscina];
    tables.push(
      responses,
      table('loop', 'Event-loop delay p95', true),
      table('health', '/health p99', false),
    );
  }
  return tables;
};
