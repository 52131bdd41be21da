'use strict';

// The example app, whose plain form is the oracle of its moved one.

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const path = require('node:path');
const { createInterface } = require('node:readline');
const { test } = require('node:test');
const { ROOT, output } = require('../support/child.js');
const { isWindows } = require('../support/platform.js');
const { scratchFolder } = require('../support/scratch.js');
const { request, until } = require('./support.js');

const APP = path.join(ROOT, 'examples', 'back-office');
const TSC = path.join(APP, 'node_modules', 'typescript', 'bin', 'tsc');

async function start(t, form) {
  const DATABASE = path.join(scratchFolder(), 'test.db');
  const env = { ...process.env, DATABASE, ORDERS: '300', PORT: '0', NEXUS_STRICT: '1' };
  const child = spawn(process.execPath, [path.join(APP, 'dist', `${form}.js`)], { env });
  t.after(() => child.kill('SIGKILL'));
  const app = { child, lines: [], errors: '' };
  child.stderr.on('data', (text) => {
    app.errors += text;
  });
  createInterface(child.stdout).on('line', (line) => app.lines.push(line));
  await until(() => app.lines.length > 0 || child.exitCode !== null);
  assert.equal(child.exitCode, null, app.errors);
  return Object.assign(app, { url: app.lines.shift().split(' ').at(-1) });
}

test('the back office answers alike with and without its routes moved', async (t) => {
  await output(process.execPath, [TSC], { cwd: APP });
  const [plain, moved] = await Promise.all([start(t, 'plain'), start(t, 'moved')]);
  const ask = (target, options) =>
    Promise.all([plain, moved].map(({ url }) => request(url + target, options)));
  const csv = (body) => ({ body, headers: { 'content-type': 'text/csv' } });

  for (const [target, status, options] of [
    ['/', 200],
    ['/orders/7', 200],
    ['/reports/sales', 200],
    ['/invoices/7.pdf', 200],
    ['/invoices/999.pdf', 404],
    ['/prices', 201, csv('\ufeffsku,name,price\r\nA1,"Desk, oak",12.50\r\n')],
    ['/prices', 422, csv('sku,name,price\nA1,Desk,free\n')],
    ['/prices', 400, csv('sku,name,price\n"A1')],
    ['/prices', 415, { body: '{}' }],
  ]) {
    const answers = await ask(target, options);
    for (const { headers } of answers) headers['x-request-id'] = headers['x-request-id'].length;
    assert.equal(answers[1].status, status, answers[1].text);
    assert.deepEqual(answers[1], answers[0]);
  }

  // A workbook holds the time at which it was made, so its cells are compared.
  const { Workbook } = require(path.join(APP, 'node_modules', 'exceljs'));
  const exports = await ask('/exports/orders.xlsx');
  const [expected, actual] = await Promise.all(
    exports.map(async ({ bytes }) => (await new Workbook().xlsx.load(bytes)).worksheets[0]),
  );
  assert.equal(actual.rowCount, 301);
  assert.deepEqual(actual.getSheetValues(), expected.getSheetValues());

  if (!isWindows) {
    moved.child.kill('SIGTERM');
    assert.deepEqual(await once(moved.child, 'close'), [0, null]);
  }
  assert.equal(moved.errors, '');
  const logged = moved.lines.map(JSON.parse).find(({ msg }) => msg.startsWith('Exporting'));
  assert.equal(logged.reqId, exports[1].headers['x-request-id']);
});
