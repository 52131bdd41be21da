'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { ROOT, output } = require('../support/child.js');
const { needsLinks, needsRealSpeed } = require('../support/platform.js');
const { scratchFolder } = require('../support/scratch.js');
const { applyEdits, remaining, startDoctor } = require('./support.js');

const APP = path.join(ROOT, 'examples', 'back-office');
const TSC = path.join(APP, 'node_modules', 'typescript', 'bin', 'tsc');
const HEAVY = ['GET /', 'GET /exports/orders.xlsx', 'GET /reports/sales', 'POST /prices'];

const skip = needsLinks.skip || needsRealSpeed.skip;
const prices = Array.from({ length: 50_000 }, (_, index) => `S${index},Desk,12.50\n`);
const upload = {
  method: 'POST',
  headers: { 'content-type': 'text/csv' },
  body: `sku,name,price\n${prices.join('')}`,
};

test('following the advice on the back office clears its findings', { skip }, async (t) => {
  const cwd = scratchFolder();
  for (const name of ['src', 'package.json', 'tsconfig.json']) {
    fs.cpSync(path.join(APP, name), path.join(cwd, name), { recursive: true });
  }
  fs.symlinkSync(path.join(APP, 'node_modules'), path.join(cwd, 'node_modules'), 'junction');

  async function examine(threshold) {
    const env = {
      DATABASE: path.join(scratchFolder(), 'test.db'),
      ORDERS: '10000',
      PORT: '0',
      NEXUS_STRICT: '1',
    };
    const session = await startDoctor(t, cwd, [`--threshold=${threshold}`, 'dist/plain.js'], {
      env,
    });
    await session.get('/exports/orders.xlsx');
    const answers = [];
    for (const route of ['/', '/orders/7', '/reports/sales', '/invoices/7.pdf'])
      answers.push(await session.get(route));
    answers.push(await session.get('/prices', upload));
    return { answers, ...(await session.stop('SIGTERM')) };
  }

  await output(process.execPath, [TSC, '--noCheck'], { cwd });
  // The low threshold finds them on a fast machine, and the higher one below allows for a busy one.
  const before = await examine(20);
  for (const route of HEAVY) assert.match(before.find(route).culprit.file, /src.*\.tsx?$/);
  assert.match(
    before.find('POST /prices').advice,
    /Nexus\.setup\(\(\) => buildContainer.*Nexus\.route\(\[readCsv, .*req\.log .* Nexus\.onMain/s,
  );
  applyEdits(before.json.routes);
  // The edits have to pass the app's type check too.
  await output(process.execPath, [TSC], { cwd });

  const after = await examine(100);
  assert.deepEqual(after.answers, before.answers);
  assert.deepEqual(remaining(after.json), []);
});
