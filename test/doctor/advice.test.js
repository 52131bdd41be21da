'use strict';

// Each app is examined, edited as the advice says, and examined again. It has to give the same
// answers, and no longer block.

const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { isWindows, needsRealSpeed, sleepCommand } = require('../support/platform.js');
const { LISTEN, SPIN, appFolder, applyEdits, remaining, startDoctor } = require('./support.js');

const THRESHOLD = ['--threshold', '120'];

/**
 * @param {Record<string, [path: string, advice: RegExp, options?: object]>} routes By name.
 */
async function follow(t, files, routes) {
  const cwd = appFolder(files);
  async function examine(threshold) {
    const session = await startDoctor(t, cwd, [...threshold, Object.keys(files)[0]]);
    const answers = [];
    for (const [path, , options] of Object.values(routes))
      answers.push(await session.get(path, options));
    return { answers, ...(await session.stop()) };
  }
  const before = await examine(THRESHOLD);
  for (const [name, [, advice]] of Object.entries(routes))
    assert.match(before.find(name)?.advice ?? before.stdout, advice);
  applyEdits(Object.keys(routes).map(before.find));
  const after = await examine(THRESHOLD);
  assert.deepEqual(after.answers, before.answers);
  assert.deepEqual(remaining(after.json), []);
}

describe('following the advice clears the finding', { ...needsRealSpeed, concurrency: 2 }, () => {
  test('Node’s asynchronous forms, and a task where the handler has shared state', async (t) => {
    const files = {
      'server.js': `\uFEFF'use strict';
        const crypto = require('node:crypto');
        const express = require('express');
        const { run } = require('./shell');
        ${SPIN}
        function hash(password) {
          return crypto.pbkdf2Sync(password, 'salt', 500000, 32, 'sha512').toString('hex');
        }
        function score(text) {
          spin(400);
          return text.length;
        }
        let visits = 0;
        const app = express();
        app.get('/hash', (req, res) => res.json({ hash: hash('secret') }));
        app.get('/score/:text', function (req, res) {
          visits++;
          res.json([score(req.params.text), visits]);
        });
        app.get('/shell', run);
        ${LISTEN}`.replaceAll('\n', '\r\n'),
      'shell.js': `const { execSync } = require('node:child_process');
        exports.run = (req, res) => {
          execSync('${sleepCommand(0.4)}');
          res.end();
        };`,
    };
    await follow(t, files, {
      'GET /hash': ['/hash', /await promisify\(crypto\.pbkdf2\)\(password.*hash becomes async/s],
      'GET /score/:text': [
        '/score/abc',
        /Nexus\.task\(score\).*visits \(server\.js:\d+\).*Nexus\.onMain/s,
      ],
      'GET /shell': [
        '/shell',
        isWindows ? /await promisify\(exec\)\('node/ : /await promisify\(exec\)\('sleep/,
      ],
    });
  });

  test('the drop-in for qrcode', async (t) => {
    const files = {
      'server.mjs': `import express from 'express';
        import QRCode from "qrcode";
        const app = express();
        app.get('/codes', async (req, res) => {
          const texts = Array.from({ length: 40 }, (_, index) => String(index).padEnd(1000, 'x'));
          res.json(await Promise.all(texts.map((text) => QRCode.toString(text, { type: 'svg' }))));
        });
        ${LISTEN}`,
    };
    await follow(t, files, {
      'GET /codes': ['/codes', /\+ .*import QRCode from "nexus-parallel\/qrcode"/],
    });
  });

  test('a route with its set-up, and a body parser moved into its route', async (t) => {
    const files = {
      'server.js': `const express = require('express');
        const { Report } = require('./report');
        const report = new Report('Sales');
        const app = express();
        app.use(express.json({ limit: '50mb' }));
        const router = express.Router();
        router.route('/:id').get((req, res) => {
          res.send(report.render(req.params.id));
        });
        router.post('/:id/rows', (req, res) => res.json(req.body.length));
        router.post('/', (req, res) => res.json(req.body));
        app.use('/reports', router);
        ${LISTEN}`,
      'report.js': `${SPIN}
        exports.Report = class {
          #title;
          constructor(title) { this.#title = title; }
          render(id) { spin(400); return this.#title + id; }
        };`,
    };
    const post = (body) => ({
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
    });
    const rows = `[${'{"a":[1.5],"b":{}},'.repeat(500_000)}0]`;
    await follow(t, files, {
      'GET /reports/:id': [
        '/reports/7',
        /Nexus\.setup\(\(\) => new Report\('Sales'\)\).*\.get\(warmed\(Nexus\.route\(\(req/s,
      ],
      'POST /reports/:id/rows': [
        '/reports/7/rows',
        /Nexus\.route\(\[express\.json\(\{ limit: '50mb' \}\), /,
        post(rows),
      ],
    });
  });
});
