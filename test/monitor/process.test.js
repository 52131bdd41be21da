'use strict';

// What the monitor does to its process, and what it says when that cannot go on.

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const path = require('node:path');
const { describe, test } = require('node:test');
const ts = require('typescript');
const { ROOT, execute, output, program } = require('../support/child.js');
const { sleepCommand } = require('../support/platform.js');
const { until } = require('../support/probes.js');
const { scratchFolder } = require('../support/scratch.js');

describe('a monitored process', { concurrency: 2 }, () => {
  test('ends by itself, opens no port, and reports its last block', async () => {
    const main = (Nexus) => {
      const { url } = require('node:inspector');
      Nexus.monitor({ threshold: 300 }).on('block', ({ route }) => console.log(route, url()));
      for (const end = Date.now() + 400; Date.now() < end; );
    };
    const { code, stdout, stderr } = await execute(process.execPath, program(main));
    assert.deepEqual({ code, stdout, stderr }, { code: 0, stdout: 'null undefined\n', stderr: '' });
  });

  for (const [kind, loop] of Object.entries({
    'a loop': 'for (;;);',
    'a loop of awaits': 'for (;;) await null;',
    'a regular expression': "/^(a+)+$/.test('a'.repeat(99) + 'b');",
  })) {
    test(`is reported on standard error while ${kind} never ends`, async (t) => {
      const script = `require('nexus-parallel').monitor({ stuckAfter: 300 });
        const server = require('express')().get('/jobs/:id', async function forever() { ${loop} })
          .listen(0, '127.0.0.1', () => require('node:http').get('http://127.0.0.1:' + server.address().port + '/jobs/1'));`;
      const child = spawn(process.execPath, ['-e', script], { cwd: ROOT });
      t.after(() => child.kill('SIGKILL'));
      let said = '';
      child.stderr.on('data', (text) => {
        said += text;
      });
      await until(() => /blocked for [\d.]+ s in GET \/jobs\/:id\n.*at forever /s.test(said));
    });
  }

  test('is reported while a native call cannot be interrupted', async () => {
    const main = (Nexus) => {
      Nexus.monitor({ stuckAfter: 100 });
      const { stderr } = process;
      setTimeout(
        () =>
          require('node:child_process').execSync(process.env.SLEEP, {
            stdio: ['ignore', 'ignore', stderr],
          }),
        300,
      );
    };
    const env = { SLEEP: sleepCommand(1.5) };
    const { stderr } = await execute(process.execPath, program(main), { env });
    assert.match(stderr, /s in a native call/);
  });

  test('keeps no request alive through a promise that the app caches', async () => {
    const main = (Nexus) => {
      Nexus.monitor();
      const cache = [];
      let body;
      const server = require('node:http').createServer((request, response) => {
        request.body = {};
        body = new WeakRef(request.body);
        cache.push(Promise.resolve());
        response.end();
      });
      server.listen(0, '127.0.0.1', async () => {
        await fetch(`http://127.0.0.1:${server.address().port}`);
        server.close().closeAllConnections();
        for (let tries = 0; tries < 50 && body.deref(); tries++) {
          await new Promise((resolve) => setTimeout(resolve, 20));
          globalThis.gc();
        }
        console.log(cache.length, body.deref());
      });
    };
    assert.equal(await output(process.execPath, ['--expose-gc', ...program(main)]), '1 undefined');
  });

  test('names the original file and line, with no flag for source maps', async () => {
    const source = `interface Unused {
        field: number;
      }
      function burn(milliseconds: number): void {
        for (const end = Date.now() + milliseconds; Date.now() < end; );
      }
      require(${JSON.stringify(ROOT)}).monitor().on('block', ({ stack }: any) => {
        const frame = stack.find((each: any) => each.function === 'burn');
        if (frame) console.log(frame.file + ':' + frame.line);
      });
      setTimeout(burn, 100, 300);`;
    for (const form of ['sourceMap', 'inlineSourceMap']) {
      const compilerOptions = { [form]: true, sourceRoot: '../my src' };
      const { outputText, sourceMapText = '' } = ts.transpileModule(source, {
        fileName: 'app.ts',
        compilerOptions,
      });
      const folder = scratchFolder({
        'dist/app.js': outputText.replaceAll('\n', '\r\n'),
        'dist/app.js.map': `\uFEFF${sourceMapText}`,
      });
      assert.equal(
        await output(process.execPath, [path.join(folder, 'dist', 'app.js')]),
        `${path.join(folder, 'my src', 'app.ts')}:5`,
      );
    }
  });

  test('refuses a monitor on a worker', async () => {
    const main = (Nexus) =>
      Nexus.run(() => require('nexus-parallel').monitor()).catch((error) =>
        console.log(error.code),
      );
    assert.equal(await output(process.execPath, program(main)), 'ERR_NEXUS_INVALID_STATE');
  });
});
