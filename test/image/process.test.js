'use strict';

// Whatever comes in, the process lives on.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { output, program } = require('../support/child.js');
const { needsRealMemory } = require('../support/platform.js');
const { until } = require('../support/probes.js');
const { file } = require('../support/streams.js');
const { plain } = require('./files.js');

test('thousands of damaged files each give a picture or an error that blames the file', async () => {
  const outcomes = JSON.parse(await output(process.execPath, [require.resolve('./mutate.js')]));
  const { resized, ERR_NEXUS_INVALID_ARGUMENT: refused, ERR_NEXUS_TOO_LARGE, ...others } = outcomes;
  assert.deepEqual(others, {});
  assert(resized > 500 && refused > 500 && ERR_NEXUS_TOO_LARGE > 0, JSON.stringify(outcomes));
});

test(
  'in a small container, large jobs take turns and a larger one is refused',
  needsRealMemory,
  async () => {
    const main = async ({ configure, image }) => {
      process.constrainedMemory = () => 200 * 2 ** 20;
      configure({ threads: 8 });
      const bytes = require('node:fs').readFileSync(process.env.FILE);
      const before = process.memoryUsage.rss();
      await Promise.all(Array.from({ length: 8 }, () => image.resize(bytes, { width: 50 })));
      const growth = (process.resourceUsage().maxRSS * 1024 - before) / 2 ** 20;
      const { message } = await image.resize(bytes, { width: 8000 }).catch((error) => error);
      console.log(JSON.stringify({ growth, message }));
    };
    const env = { FILE: file(await plain(5000, 5000, 'red')) };
    const { growth, message } = JSON.parse(await output(process.execPath, program(main), { env }));
    assert(growth < 150, `${growth} MiB`);
    assert.match(message, /the limit is 100 MiB/);
  },
);

test('where the system refuses memory, only the large jobs fail', {
  skip: (process.platform !== 'linux' && 'only Linux enforces ulimit -v') || needsRealMemory.skip,
}, async () => {
  const main = async ({ image }) => {
    const bytes = require('node:fs').readFileSync(process.env.FILE);
    const outcome = (width, format) =>
      image.resize(bytes, { width, format }).then(
        () => 'resized',
        (error) => error.code,
      );
    const calls = ['jpeg', 'png', 'webp'].map((format) => outcome(11_000, format));
    console.log((await Promise.all([...calls, outcome(500)])).join(' '));
  };
  const env = { FILE: file(await plain(8, 8, 'red')) };
  const capped = ['-c', 'ulimit -d 600000 && exec "$@"', 'sh', process.execPath, ...program(main)];
  assert.match(
    await output('sh', capped, { env }),
    /^(ERR_NEXUS_(NO_RESOURCES|TOO_LARGE) ){3}resized$/,
  );
});

test('an abort rejects with its reason and frees the thread', async () => {
  const bytes = await plain(8, 8, 'red');
  for (const format of ['jpeg', 'png', 'webp']) {
    const controller = new AbortController();
    const call = Nexus.image.resize(bytes, { width: 5000, format, signal: controller.signal });
    await until(() => Nexus.stats().running === 1);
    controller.abort('enough');
    await assert.rejects(call, (reason) => reason === 'enough');
    await until(() => Nexus.stats().running === 0);
  }
});
