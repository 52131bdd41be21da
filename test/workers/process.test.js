'use strict';

// How workers fit into their process: what they see of it, its preloads, and its end.

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { test } = require('node:test');
const { ROOT, execute, output, program } = require('../support/child.js');
const { until } = require('../support/probes.js');
const { scratchFolder } = require('../support/scratch.js');

const linuxOnly = { skip: process.platform !== 'linux' && 'needs /proc and util-linux' };
const HEAD = `const Nexus = require(${JSON.stringify(ROOT)});`;
const node = (args, options) => output(process.execPath, args, options);

test("what a task wrote is flushed before its worker goes, and the worker's exit listeners run", async () => {
  const cwd = scratchFolder({
    'job.js': `const fs = require('node:fs');
      const [plain, packed] = [fs.createWriteStream(process.argv[2]), require('node:zlib').createGzip()];
      packed.pipe(fs.createWriteStream(process.argv[2] + '.gz'));
      process.on('exit', () => fs.appendFileSync(process.argv[2], 'exit'));
      if (process.argv[2] === 'interval') setInterval(() => {}, 100);
      exports.run = () => {
        for (let line = 0; line < 1000; line++) plain.write('step\\n');
        setTimeout(() => plain.write('buffered\\n'), 30);
        packed.end('packed');
      };`,
    'app.js': `${HEAD} const how = process.argv[2];
      process.on('beforeExit', () => console.log('beforeExit'));
      const pool = Nexus.pool({ idle: { idleTimeout: 0 }, recycle: { recycleAfter: 1 } }[how]);
      pool.offload(require.resolve('./job.js')).run().then(() => how === 'close' && Nexus.close());`,
  });
  for (const how of ['close', 'end', 'idle', 'recycle', 'interval']) {
    assert.equal(await node(['app.js', how], { cwd }), 'beforeExit');
    assert.equal(
      fs.readFileSync(`${cwd}/${how}`, 'utf8'),
      `${'step\n'.repeat(1000)}buffered\nexit`,
      how,
    );
    assert.equal(
      String(require('node:zlib').gunzipSync(fs.readFileSync(`${cwd}/${how}.gz`))),
      'packed',
    );
  }
});

test("a task finds the app's folder through require.main, and no module is the main one", async () => {
  const cwd = scratchFolder({
    'where.js': `if (require.main === module) console.log('started');
      exports.where = () => [require.main?.filename, require.main?.path, require.main?.require('./data.json')];`,
    'data.json': '1',
    'app.js': `${HEAD} const { where } = require('./where.js');
      Nexus.run(where).then((found) => console.log(JSON.stringify([found, where()])));`,
    'app.mjs': "import './app.js';",
  });
  const [found, inline] = JSON.parse(await node(['app.js'], { cwd }));
  assert.deepEqual([found, found[2]], [inline, 1]);
  assert.equal(await node(['app.mjs'], { cwd }), '[[null,null,null],[null,null,null]]');
});

test('writes are flushed at the end also from a worker that still has a call', async () => {
  const cwd = scratchFolder({
    'job.js': `const log = require('node:fs').createWriteStream('log');
      exports.lines = function* () {
        for (let line = 0; line < 1000; line++) log.write('step\\n');
        for (;;) yield 1;
      };`,
    'app.js': `${HEAD} Nexus.offload(require.resolve('./job.js')).lines().next();`,
  });
  await node(['app.js'], { cwd });
  assert.equal(fs.readFileSync(`${cwd}/log`, 'utf8'), 'step\n'.repeat(1000));
});

test('a task sees the time zone as the app changes it, and its arguments', async () => {
  const main = async (Nexus) => {
    const look = () =>
      `${new Date(0).getHours()} ${new Date(0).toLocaleTimeString('en')} ${process.argv}`;
    const tasks = [Nexus.task(look), Nexus.pool({ env: {} }).task(look)];
    for (const zone of ['UTC', 'Asia/Tokyo', 'America/New_York', undefined]) {
      if (zone) process.env.TZ = zone;
      else delete process.env.TZ;
      for (const task of tasks) require('node:assert/strict').equal(await task(), look());
    }
    console.log('same');
  };
  assert.equal(await node([...program(main), 'first', 'second']), 'same');
});

test('a task sees the terminal', linuxOnly, async () => {
  const cwd = scratchFolder({
    'app.js': `${HEAD} const look = () => {
        const { stdin, stdout, stderr } = process;
        console.log([stdin.isTTY, stderr.isTTY, stdout.columns, stdout.hasColors()]);
        stdout.clearLine(0);
        console.log();
      };
      look(); Nexus.run(look);`,
  });
  const command = `stty cols 77; '${process.execPath}' app.js`;
  const env = { TERM: 'xterm', CI: undefined, NO_COLOR: undefined, FORCE_COLOR: undefined };
  const lines = (await output('script', ['-qc', command, '/dev/null'], { cwd, env })).split(
    /\r?\n/,
  );
  assert.deepEqual(lines.slice(2), lines.slice(0, 2));
  assert(lines[0].includes('\u001b[33m77'), lines[0]);
});

test('node --watch restarts for a module that only workers load', async (t) => {
  const cwd = scratchFolder({
    'job.js': "exports.text = () => require('./text.js');",
    'text.js': "module.exports = 'old';",
    'app.js': `${HEAD} Nexus.offload(require.resolve('./job.js')).text().then(console.log);`,
  });
  const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
  const watcher = spawn(process.execPath, ['--watch', 'app.js'], { cwd, env });
  t.after(() => watcher.kill() && once(watcher, 'exit'));
  let printed = '';
  watcher.stdout.on('data', (chunk) => (printed += chunk));
  await until(() => printed.includes('Completed'));
  fs.writeFileSync(`${cwd}/text.js`, "module.exports = 'new';");
  await until(() => printed.includes('new\n'));
  assert.match(printed, /old\n/);
});

const ON_WORKER = "if (!require('node:worker_threads').isMainThread)";
for (const [name, failing, asVariable] of [
  ['throws', `${ON_WORKER} throw new Error('no workers');`, false],
  ['throws, from NODE_OPTIONS', `${ON_WORKER} throw new Error('no workers');`, true],
  ['fails later', `${ON_WORKER} setTimeout(() => { throw new Error('no workers'); }, 150);`, false],
  ['exits later', `${ON_WORKER} setTimeout(() => process.exit(1), 150);`, false],
  [
    'finds its port taken',
    `const server = require('node:net').createServer().unref();
    server.listen(process.env.PORT ?? 0, '127.0.0.1', () => (process.env.PORT = server.address().port));`,
    false,
  ],
]) {
  test(`a pool carries on without a preload that ${name}, keeps the others, and warns once`, async () => {
    const cwd = scratchFolder({
      'first.js': 'process.first = true;',
      'failing one.js': failing,
      'last.mjs': 'process.last = true;',
      'app.js': `${HEAD} Nexus.configure({ threads: 2 });
        const look = () => new Promise((done) => setTimeout(done, 400, [process.first, process.last]));
        setTimeout(() => Nexus.all([look, look]).then((seen) => console.log(String(seen))), 20);`,
    });
    const flags = ['--max-old-space-size=500', '-r', './first.js', '--import=./last.mjs'];
    const { stdout, stderr } = await execute(
      process.execPath,
      [...flags, ...(asVariable ? [] : ['--require', './failing one.js']), 'app.js'],
      {
        cwd,
        env: { PORT: undefined, NODE_OPTIONS: asVariable ? '--require "./failing one.js"' : '' },
      },
    );
    assert.equal(stdout, 'true,true,true,true\n', stderr);
    assert.equal(
      stderr.match(/NEXUS_PRELOAD_FAILED.*failing one\.js.*execArgv/g)?.length,
      1,
      stderr,
    );
  });
}

test(
  "libuv's threads keep the process's priority when a task is the first to use them",
  linuxOnly,
  async () => {
    const main = async (Nexus) => {
      const { poolThreads } = require('./test/support/threads.js');
      Nexus.configure({ threads: 1, priority: 17 });
      await Nexus.run(() =>
        require('node:fs/promises')
          .stat('.')
          .then(() => {}),
      );
      console.log(poolThreads('').filter((niceness) => niceness === 17).length);
    };
    assert.equal(await node(program(main)), '1');
  },
);
