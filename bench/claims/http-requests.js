'use strict';

// Net.HTTP against node:http. Each server is a process of its own on loopback, and shares the cores
// with the load generator. For the file, both call `stat` and stream it. wrk holds 100 connections
// open for 3 s, and `ab -n 10000 -c 100` makes a new one for each request. We serve sockets on
// threads beside the event loop, so the server's CPU time, on all its threads, stands beside each
// rate. The worst round is the lowest ratio between two rounds that ran one after the other.
//
// The worst round misses its target in some runs. A request for the file costs us about half the CPU
// time that it costs node:http, and on two cores wrk competes for that time. The ratio is therefore
// near 2, and it drifts with the machine from one round to the next.

const { execFile } = require('node:child_process');
const fs = require('node:fs');
const { promisify } = require('node:util');
const { column } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { saturate } = require('../harness/wrk.js');
const { outputFiles } = require('../io/texts.js');
const { OURS, THREADS, cpuTable, withCpu, withServers } = require('../net/compare.js');

/** With a new connection for each request. */
async function ab(url) {
  const requests = 10_000;
  const { stdout } = await promisify(execFile)('ab', ['-q', '-n', requests, '-c', 100, url]);
  if (!/Failed requests:\s+0\n/.test(stdout) || /Non-2xx/.test(stdout)) throw new Error(stdout);
  return { rate: Number(/Requests per second:\s+([\d.]+)/.exec(stdout)[1]), requests };
}

const wrk = (url) => saturate(url, { connections: 100, seconds: 3 });

const LOADS = [
  { title: 'An 8.6 KB file', load: (url) => wrk(`${url}/file`), atLeast: 2, everyRound: true },
  { title: 'The file without keep-alive', load: (url) => ab(`${url}/file`), atLeast: 2 },
  { title: 'A short reply', load: (url) => wrk(`${url}/`), atLeast: 1 },
];

module.exports = () => {
  const [file] = outputFiles(1);
  fs.writeFileSync(file, Buffer.alloc(8600, 'text '));
  return withServers('http', [file], async (compare, rival) => {
    const tables = [];
    for (const { title, load, atLeast, everyRound } of LOADS) {
      const results = await compare(withCpu(load), 7);
      const samples = column(results, 'rate');
      const target = (label, value) => ({ label, value, atLeast, rival, threads: THREADS });
      const targets = [target(`Times as fast as ${rival}`, ratio(samples[OURS], samples[rival]))];
      if (everyRound) {
        const ratios = samples[OURS].map((rate, round) => rate / samples[rival][round]);
        targets.push(target('The same in the worst round', Math.min(...ratios)));
      }
      tables.push(
        { title: `${title}: requests a second`, samples, targets },
        cpuTable(`${title}: microseconds of CPU a request`, results, rival),
      );
    }
    return tables;
  });
};
