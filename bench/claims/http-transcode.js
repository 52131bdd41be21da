'use strict';

// curl downloads 100 MB of text that the server converts to UTF-16 as it sends, while another client
// asks for a short reply every 20 ms. The rival pipes the file through a Transform. We convert on
// threads beside the event loop, so the server's CPU time, with the short replies, is compared too.

const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const { setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');
const { column } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { textFile } = require('../io/texts.js');
const { OURS, THREADS, cpuTable, withCpu, withServers } = require('../net/compare.js');

/** Downloads with curl, and asks for the short reply every 20 ms meanwhile. */
async function download(url, size) {
  const args = ['-s', '--noproxy', '*', '-o', os.devNull, '-w', '%{size_download} %{time_total}'];
  let [over, slowest] = [false, 0];
  const curl = promisify(execFile)('curl', [...args, `${url}/large`]).finally(() => {
    over = true;
  });
  while (!over) {
    const start = performance.now();
    await (await fetch(url)).text();
    slowest = Math.max(slowest, performance.now() - start);
    await sleep(20);
  }
  const [bytes, seconds] = (await curl).stdout.split(' ').map(Number);
  assert.equal(bytes, size);
  return { time: seconds * 1000, slowest, requests: 1 };
}

module.exports = () => {
  const file = textFile('ascii', 100);
  const size = 2 * fs.readFileSync(file, 'utf8').length;
  return withServers('http', ['', file], async (compare, rival) => {
    const results = await compare(
      withCpu((url) => download(url, size)),
      7,
    );
    const samples = column(results, 'time');
    const value = ratio(samples[rival], samples[OURS]);
    return [
      {
        title: '100 MB to a client as UTF-16: milliseconds',
        samples,
        targets: [
          { label: `Times as fast as ${rival}`, value, atLeast: 2, rival, threads: THREADS },
        ],
      },
      cpuTable('Microseconds of CPU a download', results, rival),
      {
        title: 'The slowest short reply beside it: milliseconds',
        samples: column(results, 'slowest'),
      },
    ];
  });
};
