'use strict';

// Artillery brings 30 visitors a second to examples/back-office for 10 s, with every route inline and
// with the heavy ones moved. One visitor in 15 asks for the report, the spreadsheet, an invoice or
// the React page, and the others look up an order. It installs artillery as qr-steady does.

const assert = require('node:assert/strict');
const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { installArtillery, runArtillery } = require('../artillery/run.js');
const { interleave, mapValues } = require('../harness/measure.js');

const APP = path.join(__dirname, '..', '..', 'examples', 'back-office');
const FORMS = { 'Every route inline': 'plain', 'Heavy routes moved': 'moved' };

/**
 * @param {string} form
 * @param {string} folder For its database.
 */
async function start(form, folder) {
  const DATABASE = path.join(folder, `${form}.db`);
  const env = { ...process.env, DATABASE, PORT: '0', NODE_ENV: 'production' };
  const stdio = ['ignore', 'pipe', 'inherit'];
  const child = spawn(process.execPath, [`dist/${form}.js`], { cwd: APP, env, stdio });
  process.on('exit', () => child.kill('SIGKILL'));
  const [line] = await once(child.stdout, 'data');
  child.stdout.resume();
  return /http:\S+/.exec(line)[0];
}

/** @param {string} url */
async function measure(url) {
  const { counters, summaries } = await runArtillery(path.join(APP, 'load.yml'), 'office', url);
  assert.equal(counters['http.codes.200'], counters['vusers.created']);
  const times = (name) => summaries[`plugins.metrics-by-endpoint.response_time.${name}`];
  return { order: times('order').p99, heavy: times('heavy').median };
}

module.exports = async () => {
  installArtillery();
  if (!fs.existsSync(path.join(APP, 'node_modules')))
    execFileSync('npm', ['ci', '--ignore-scripts'], { cwd: APP, stdio: 'inherit' });
  execFileSync('npm', ['run', '--silent', 'build'], { cwd: APP, stdio: 'inherit' });
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'nexus-back-office-'));
  process.on('exit', () => fs.rmSync(folder, { recursive: true }));

  const urls = {};
  for (const [name, form] of Object.entries(FORMS)) urls[name] = await start(form, folder);
  const reports = Object.values(urls).map(async (url) =>
    (await fetch(`${url}/reports/sales`)).text(),
  );
  assert.equal(...(await Promise.all(reports)));

  const results = await interleave(
    mapValues(urls, (url) => () => measure(url)),
    2,
  );
  const pick = (key) => mapValues(results, (rounds) => rounds.map((round) => round[key]));
  return [
    { title: 'Looking up an order: p99, in milliseconds', samples: pick('order') },
    { title: 'A heavy route: median milliseconds to its first byte', samples: pick('heavy') },
  ];
};
