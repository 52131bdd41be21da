'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { ROOT, execute } = require('../support/child.js');
const { lendFolder } = require('../support/install.js');
const { needsRealSpeed, needsSignals } = require('../support/platform.js');
const { until } = require('../support/probes.js');
const { COMMAND, LISTEN, SPIN, appFolder, startDoctor } = require('./support.js');

// A busy machine can hold up even a trivial route for some tens of milliseconds.
const LENIENT = ['--threshold', '150'];
const doctor = (cwd, ...args) => execute(process.execPath, [COMMAND, 'doctor', ...args], { cwd });

describe('nexus doctor', { concurrency: 2 }, () => {
  test('ranks the routes of a CommonJS app on Express 4', needsRealSpeed, async (t) => {
    const cwd = appFolder({
      'server.js': `${SPIN}
        const express = require('express4');
        const app = express();
        spin(200);
        app.get('/light', (req, res) => res.end());
        app.get('/short', (req, res) => res.end(spin(15)));
        app.use('/shop', express.Router().get('/:id', (req, res) => res.end(spin(600))));
        app.get('/job', (req, res) => res.end(void (pending = true)));
        let pending = false;
        setInterval(() => { if (pending) spin(200); pending = false; }, 5);
        ${LISTEN}`,
    });
    const session = await startDoctor(t, cwd, [...LENIENT, '--max-block', '400', 'server.js']);
    await session.get('/job');
    for (const id of [1, 2]) await Promise.all([session.get(`/shop/${id}`), session.get('/light')]);
    for (let count = 0; count < 22; count++) await session.get('/short');
    const { code, stdout, stderr, json, find } = await session.stop();

    assert.equal(json.version, 1);
    assert.equal(json.routes[0].route, 'GET /shop/:id');
    assert.deepEqual(json.routes.map(({ route }) => route).sort(), [
      'GET /shop/:id',
      'GET /short',
      null,
    ]);
    const { requests, blocks, blockedMs, worstMs, culprit, advice } = json.routes[0];
    assert.deepEqual({ requests, blocks }, { requests: 2, blocks: 2 });
    assert(worstMs > 500 && blockedMs > 1000 && blockedMs > worstMs);
    assert.deepEqual(culprit, { function: 'spin', file: path.join(cwd, 'server.js'), line: 2 });
    assert.match(advice, /Nexus\.route/);
    assert.deepEqual(
      [
        find('GET /short').blocks + find('GET /short').shortBlocks >= 22,
        find('GET /short').culprit.function,
      ],
      [true, 'spin'],
    );
    assert.equal(find(null).blocks, 1, 'start-up is no finding');
    assert.match(stdout, /^GET \/shop\/:id +2 +2 +[\d,]+ ms +[\d,]+ ms +spin \(server\.js:2\)$/m);
    assert.match(stderr, /--max-block is 400/);
    assert.equal(code, 1);
    assert(fs.existsSync(path.join(cwd, 'nexus-doctor.html')));
  });

  test(
    'passes arguments, input, output and signals on to an ES module, each signal once',
    needsSignals,
    async (t) => {
      const cwd = appFolder({
        'server.mjs': `import express from 'express';
        const app = express().get('/', (req, res) => res.json(process.argv.slice(2)));
        process.stdin.on('data', (text) => console.error('read ' + text));
        process.on('SIGUSR2', () => console.log('got SIGUSR2'));
        process.on('SIGINT', () => setTimeout(process.exit, 400, 7, console.log('got SIGINT')));
        ${LISTEN}`,
      });
      const args = ['--help', '--out', 'a b', '--'];
      const session = await startDoctor(t, cwd, ['--threshold=5000', 'server.mjs', ...args], {
        detached: true,
      });
      assert.deepEqual(JSON.parse(await session.get('/')), args);
      session.child.stdin.write('hello');
      session.child.kill('SIGUSR2');
      await until(
        () =>
          session.said.stdout.includes('got SIGUSR2') && session.said.stderr.includes('read hello'),
      );
      // As a terminal sends Ctrl-C, and npm then repeats it.
      process.kill(-session.child.pid, 'SIGINT');
      const { code, stdout, json } = await session.stop();
      assert.equal(code, 7);
      assert.equal(stdout.match(/got SIGINT/g).length, 1);
      assert.match(stdout, /1 request in .* No blocks of 5000 ms or more\./);
      assert.deepEqual(json.routes, []);
    },
  );

  test('runs TypeScript through the loader that the app has', async (t) => {
    const cwd = appFolder({
      'server.ts': `import express from 'express';
        import { burn } from './burn';
        const app = express();
        app.get('/', async (_req, res): Promise<void> => { await null; res.json(burn(300)); });
        ${LISTEN}`,
      'burn.ts': `enum Unit { Milliseconds = 1 }

        export function burn(time: number): number {
          for (const end = Date.now() + time * Unit.Milliseconds; Date.now() < end; );
          return time;
        }`,
    });
    lendFolder(cwd, 'tsx', path.join(ROOT, 'test/toolchains/node_modules/tsx'));
    const session = await startDoctor(t, cwd, [...LENIENT, 'server.ts']);
    await session.get('/');
    const { code, find } = await session.stop('SIGTERM');
    assert.equal(code, 0);
    assert.deepEqual(find('GET /').culprit, {
      function: 'burn',
      file: path.join(cwd, 'burn.ts'),
      line: 4,
    });
    assert.match(
      find('GET /').advice,
      /\+ .*app\.get\('\/', warmed\(Nexus\.route\(async \(_req, res\): Promise<void> =>/,
    );
  });

  test(
    'reports a loop that never ends, though the app cannot act on Ctrl-C',
    needsSignals,
    async (t) => {
      const cwd = appFolder({
        'server.js': `const app = require('express')();
        process.on('SIGINT', () => process.exit());
        app.get('/stuck', function forever() {
          require('node:fs').writeSync(1, 'entered');
          for (;;);
        });
        ${LISTEN}`,
      });
      const session = await startDoctor(t, cwd, ['server.js']);
      fetch(`${session.url}/stuck`).catch(() => {});
      await until(() => session.said.stdout.includes('entered'));
      const { code, stderr, find } = await session.stop();
      assert.equal(code, 0);
      assert.match(stderr, /blocked for .* in GET \/stuck.*so it is killed/s);
      assert.deepEqual([find('GET /stuck').requests, find('GET /stuck').culprit.line], [1, 5]);
      assert(find('GET /stuck').worstMs > 2000);
    },
  );

  test(
    'lets a slow shutdown finish, and reports a native call that the end cuts short',
    needsSignals,
    async (t) => {
      const cwd = appFolder({
        'server.js': `const { execSync } = require('node:child_process');
        process.on('SIGTERM', () => process.exit(5, execSync('sleep 3.5')));
        const app = require('express')().get('/', () => {
          require('node:fs').writeSync(1, 'entered');
          execSync('sleep 60');
        });
        ${LISTEN}`,
      });
      const slow = await startDoctor(t, cwd, ['server.js']);
      assert.equal((await slow.stop('SIGTERM')).code, 5);
      const stuck = await startDoctor(t, cwd, ['--max-block=1000', 'server.js']);
      fetch(stuck.url).catch(() => {});
      await until(() => stuck.said.stdout.includes('entered'));
      assert.equal((await stuck.stop()).code, 1);
    },
  );

  test('finds the function that made a native call, though it returns at once', async (t) => {
    const cwd = appFolder({
      'server.js': `const text = '[' + '{"a":[1.5],"b":{}},'.repeat(500000) + '0]';
        function parse() {
          return JSON.parse(text);
        }
        const app = require('express')().get('/', (req, res) => {
          parse();
          res.end();
        });
        ${LISTEN}`,
    });
    const session = await startDoctor(t, cwd, ['server.js']);
    await session.get('/');
    const { culprit } = (await session.stop()).find('GET /');
    assert.equal(culprit.function, 'parse');
  });

  test(
    'watches the processes that serve, and not one that is forked to do heavy work',
    needsRealSpeed,
    async (t) => {
      const cwd = appFolder({
        'helper.js': `${SPIN}\nsetTimeout(spin, 10, 200);`,
        'server.js': `${SPIN}
        const cluster = require('node:cluster');
        if (cluster.isPrimary) {
          require('node:child_process').fork('helper.js').on('exit', () => cluster.fork());
        } else {
          const app = require('express')().get('/', (req, res) => res.end(spin(200)));
          ${LISTEN}
        }`,
      });
      const session = await startDoctor(t, cwd, [...LENIENT, 'server.js']);
      await session.get('/');
      assert.deepEqual(
        (await session.stop()).json.routes.map(({ route }) => route),
        ['GET /'],
      );
    },
  );

  test('says so when there was no traffic, and keeps the exit code of an app that fails', async () => {
    const cwd = appFolder({ 'server.js': "throw new Error('No database');" });
    const { code, stdout, stderr } = await doctor(cwd, '--out', 'reports/a.html', 'server');
    assert.equal(code, 1);
    assert.match(stderr, /Error: No database/);
    assert.match(stdout, /No traffic/);
    assert.match(fs.readFileSync(path.join(cwd, 'reports/a.html'), 'utf8'), /No traffic/);
  });

  test('takes the app with it when it is killed', async (t) => {
    const cwd = appFolder({
      'server.js': `const app = require('node:http').createServer((req, res) => res.end());\n${LISTEN}`,
    });
    const { child, url } = await startDoctor(t, cwd, ['server.js'], { env: { TMPDIR: cwd } });
    child.kill('SIGKILL');
    await until(() =>
      fetch(url).then(
        () => false,
        () => true,
      ),
    );
  });

  test('refuses bad arguments before it starts the app', async () => {
    const cwd = appFolder({ 'server.js': "console.log('started');" });
    for (const [args, message] of [
      [[], /Name the app's file/],
      [['missing.js'], /There is no app at .*missing\.js/],
      [['--threshold', 'soon', 'server.js'], /--threshold must be a number/],
      [['--max-block=0', 'server.js'], /--max-block must be a number/],
      [['--json', 'server.js', 'server.js'], /--json names server\.js, which is source code/],
      [['--out', '.', 'server.js'], /--out must be the path of a file/],
      [['--treshold=5', 'server.js'], /Unknown option '--treshold'/],
    ]) {
      const { code, stdout, stderr } = await doctor(cwd, ...args);
      assert.deepEqual({ code, stdout }, { code: 2, stdout: '' });
      assert.match(stderr, message);
    }
  });
});
