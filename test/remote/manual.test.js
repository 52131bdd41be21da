'use strict';

// The manual's example needs a Redis and a worker, so it is run here and not with the other pages'.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { ROOT, output } = require('../support/child.js');
const { skip } = require('../support/redis.js');
const { scratchFolder } = require('../support/scratch.js');
const { settingFor } = require('./setting.js');

test('the example in the manual runs', { skip }, async (t) => {
  const page = fs.readFileSync(path.join(ROOT, 'docs', 'bullmq.md'), 'utf8');
  const [reports, app] = [...page.matchAll(/^```cjs\n(.*?)^```/gms)].map((match) => match[1]);
  const file = path.join(scratchFolder({ 'reports.js': reports }), 'reports.js');
  const setting = await settingFor(t);
  await setting.worker('--queue', 'work', '--module', `reports=${file}`);
  const env = { NEXUS_REDIS_URL: setting.redis.url };
  const printed = await output(process.execPath, ['-e', `(async () => {\n${app}\n})()`], { env });
  assert.deepEqual(printed.split('\n'), app.match(/(?<=\/\/ → ).*/g));
});
