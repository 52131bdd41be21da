'use strict';

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { version } = require('../../package.json');
const { ROOT, execute } = require('../support/child.js');
const { needsSignals } = require('../support/platform.js');
const { scratchFolder } = require('../support/scratch.js');
const { BIN, project } = require('./support.js');

test('--version and --help', async () => {
  const { lines } = project();
  assert.deepEqual(await lines('--version'), [version]);
  assert.match((await lines('-h')).join('\n'), /--concurrency=N.*\n {2}serve .*\n {2}worker /s);
});

test('misuse exits with 2 and names the cause', async () => {
  const { run } = project({ 'main.js': "console.log('ran')" });
  for (const [args, cause] of [
    [[], /Name a file/],
    [['--fast', 'main.js'], /Unknown option '--fast'/],
    [['--concurrency'], /argument missing/],
    [['--concurrency=0', 'main.js'], /--concurrency must be an integer from 1 to 255, but is 0/],
    [['--concurrency=0x2', 'main.js'], /but is '0x2'/],
    [['--lock=', 'main.js'], /--lock must be a path/],
    [['--frozen', 'serve'], /Write "serve" before any option/],
  ]) {
    const { code, stdout, stderr } = await run(...args);
    assert.deepEqual([code, stdout], [2, ''], args.join(' '));
    assert.match(stderr, cause);
    assert.doesNotMatch(stderr, /^\s+at /m);
  }
});

test('a program gets the globals, its arguments and its place', async () => {
  const { at, lines } = project({
    'package.json': '{ "type": "commonjs" }',
    'my app/main.js': `#!/usr/bin/env nexus
      console.inspect({ a: ['x'], threads: Nexus.Scheduler.concurrency });
      console.log([Nexus.script, import.meta.filename, import.meta.dirname].join('\\n'));
      console.log(process.argv.slice(1).join('|'), typeof require, this);`,
  });
  const file = at('my app/main.js');
  assert.deepEqual(await lines('--silent', '--concurrency', '3', 'my app/main', '--help', 'a b'), [
    "{ a: [ 'x' ], threads: 3 }",
    file,
    file,
    at('my app'),
    `${file}|--help|a b undefined undefined`,
  ]);
});

test('stray failures are warnings, unless the program listens for them', async () => {
  const failures = `
    Promise.reject(new Error('dropped'));
    setTimeout(() => { setTimeout(() => console.log('alive')); throw new Error('thrown'); });`;
  const { run, lines } = project({
    'main.js': failures,
    'listens.js': `${failures}
      for (const event of ['unhandledRejection', 'uncaughtException'])
        process.once(event, (error) => console.log(error.message));`,
  });
  const { code, stdout, stderr } = await run('main.js');
  assert.deepEqual([code, stdout], [0, 'alive\n']);
  assert.match(stderr, /unhandled rejection: Error: dropped.*uncaught error: Error: thrown/s);
  assert.deepEqual(await lines('listens.js'), ['dropped', 'thrown', 'alive']);
});

test('the exit code is the program’s, or says that its entry failed', async () => {
  for (const [source, expected, message] of [
    ['process.exitCode = 7', 7, /^$/],
    ['await new Promise(() => setTimeout(() => process.exit(0)))', 0, /^$/],
    ["setInterval(() => {}, 1000); await 0; throw new Error('late')", 1, /Error: late/],
    ["process.on('uncaughtException', () => {}); throw new Error('heard')", 1, /Error: heard/],
    ['\nlet 1x;', 1, /main\.js:2\r?\nlet 1x;.*SyntaxError/s],
    ["import './gone'", 1, /^nexus: Cannot find module .*gone.* imported from .*main\.js\n$/],
    ['await new Promise(() => {})', 13, /top-level await/],
    [undefined, 1, /^nexus: There is no program at .*main\.js\n$/],
  ]) {
    const { code, stderr } = await project(source && { 'main.js': source }).run('main.js');
    assert.equal(code, expected, source);
    assert.match(stderr, message);
  }
});

test('input and signals reach the program', needsSignals, async () => {
  const { at } = project({
    'main.js': `process.on('SIGINT', () => process.exit(5)); process.stdin.pipe(process.stdout);`,
  });
  for (const [signal, ending] of [
    ['SIGINT', [5, null]],
    ['SIGTERM', [null, 'SIGTERM']],
  ]) {
    const child = spawn(process.execPath, [BIN, at('main.js')]);
    child.stdin.write('echo');
    assert.equal(String(await once(child.stdout, 'data')), 'echo');
    child.kill(signal);
    assert.deepEqual(await once(child, 'exit'), ending);
  }
});

test('a program ends when nobody reads its output any more', async () => {
  for (const [name, source] of [
    ['stdout', "setInterval(() => console.log('more'), 1)"],
    ['stderr', "setInterval(() => Promise.reject(new Error('again')), 1)"],
  ]) {
    const { at } = project({ 'main.js': source });
    const child = spawn(process.execPath, [BIN, at('main.js')], { timeout: 60_000 });
    await once(child[name], 'data');
    child[name].destroy();
    assert.deepEqual(await once(child, 'exit'), [1, null], name);
  }
});

test('a subcommand gets its arguments, and its failure sets the exit code', async () => {
  const cwd = scratchFolder({
    'cli/worker.js': "throw new Error('loaded without need')",
    'cli/serve.js': `exports.USAGE = 'How to serve';
      exports.main = async ([code, ...rest]) => {
        if (code === 'ok') return console.log(rest.join());
        setInterval(() => {}, 1000);
        throw Object.assign(new Error('It failed'), { code });
      };`,
  });
  for (const file of ['cli/main.js', 'errors.js'])
    fs.copyFileSync(path.join(ROOT, 'lib', file), path.join(cwd, file));
  for (const [args, expected, printed] of [
    [['ok', '--port=1', '--', '--help'], 0, /^--port=1,--,--help\n$/],
    [['--help'], 0, /^How to serve\n$/],
    [['ERR_NEXUS_INVALID_ARGUMENT'], 2, /^nexus: It failed\n$/],
    [['ERR_PARSE_ARGS_UNKNOWN_OPTION'], 2, /^nexus: It failed\n$/],
    [['OTHER'], 1, /^nexus: Error: It failed\n\s+at /],
  ]) {
    const result = await execute(process.execPath, ['cli/main.js', 'serve', ...args], { cwd });
    assert.equal(result.code, expected);
    assert.match(expected ? result.stderr : result.stdout, printed);
  }
});
