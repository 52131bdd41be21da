'use strict';

const { execFile } = require('node:child_process');
const fs = require('node:fs');
const { promisify } = require('node:util');
const { ratio } = require('../harness/report.js');
const { requestsPerSecond } = require('../harness/wrk.js');
const { outputFiles } = require('../io/texts.js');
const { OURS, withServers } = require('../net/compare.js');

/** With a new connection for each request. */
async function ab(url) {
  const { stdout } = await promisify(execFile)('ab', ['-q', '-n', '10000', '-c', '100', url]);
  if (!/Failed requests:\s+0\n/.test(stdout) || /Non-2xx/.test(stdout)) throw new Error(stdout);
  return Number(/Requests per second:\s+([\d.]+)/.exec(stdout)[1]);
}

const wrk = (url) => requestsPerSecond(url, { connections: 100, seconds: 3 });

module.exports = () => {
  const [file] = outputFiles(1);
  fs.writeFileSync(file, Buffer.alloc(8600, 'text '));
  return withServers('http', [file], async (compare, rival) => {
    const tables = [];
    for (const [title, measure, atLeast] of [
      ['An 8.6 KB file, with keep-alive', (url) => wrk(`${url}/file`), 2],
      ['The same without', (url) => ab(`${url}/file`), 2],
      ['A short reply', (url) => wrk(`${url}/`), 1],
    ]) {
      const samples = await compare(measure, 7);
      const value = ratio(samples[OURS], samples[rival]);
      const targets = [{ label: `Times as fast as ${rival}`, value, atLeast }];
      tables.push({ title: `${title}: requests a second`, samples, targets });
    }
    return tables;
  });
};
