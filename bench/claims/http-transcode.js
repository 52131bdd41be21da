'use strict';

const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const { setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');
const { mapValues } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { textFile } = require('../io/texts.js');
const { OURS, withServers } = require('../net/compare.js');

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
  return { time: seconds * 1000, slowest };
}

module.exports = () => {
  const file = textFile('ascii', 100);
  const size = 2 * fs.readFileSync(file, 'utf8').length;
  return withServers('http', ['', file], async (compare, rival) => {
    const results = await compare((url) => download(url, size), 7);
    const column = (name) => mapValues(results, (rounds) => rounds.map((round) => round[name]));
    const samples = column('time');
    const value = ratio(samples[rival], samples[OURS]);
    return [
      {
        title: '100 MB to a client as UTF-16: milliseconds',
        samples,
        targets: [{ label: `Times as fast as ${rival}`, value, atLeast: 2 }],
      },
      { title: 'The slowest short reply beside it: milliseconds', samples: column('slowest') },
    ];
  });
};
