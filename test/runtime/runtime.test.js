'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { execute, fixture, output, program } = require('../support/child.js');
const { until } = require('../support/probes.js');

const { Scheduler } = Nexus;

test('version and script', () => {
  assert.deepEqual(
    [Nexus.version, Nexus.script],
    [require('../../package.json').version, __filename],
  );
});

test('schedule runs a plain function later on this thread, and a task on a worker', async () => {
  Nexus.configure({ threads: 3 });
  let seen;
  assert.equal(
    Scheduler.schedule((...args) => (seen = [args, Scheduler.threadId])),
    undefined,
  );
  assert.equal(seen, undefined);
  const elsewhere = Nexus.atomic();
  Scheduler.schedule(Nexus.task(() => elsewhere.store(Number(Scheduler.threadId))));
  await until(() => elsewhere.value > 0);
  assert.deepEqual([seen, Scheduler.concurrency], [[[], '0'], 3]);
});

test('what a scheduled function throws is printed, and is not fatal', async () => {
  const { code, stderr } = await execute(
    process.execPath,
    program(({ Scheduler }) => {
      Scheduler.schedule(() => JSON.parse('{'));
      Scheduler.schedule(() => Promise.reject(new Error('late')));
    }),
  );
  assert.equal(code, 0);
  assert.match(stderr, /SyntaxError.*Error: late/s);
});

test('a Scheduler.Task shows its status, and can be aborted', async () => {
  const log = [];
  const watched = (fn) => {
    const task = new Scheduler.Task(fn);
    for (const event of ['completed', 'aborted'])
      task.on(event, () => log.push(`${event} as ${task.status}`));
    assert.equal(task.status, 'created');
    Scheduler.schedule(task);
    return task;
  };
  const finishing = watched(() => log.push(finishing.status, finishing.abort()));
  assert.deepEqual([finishing.status, watched(() => log.push('never')).abort()], ['pending', true]);
  await until(() => finishing.status === 'finished');
  assert.deepEqual(log, ['aborted as aborted', 'active', false, 'completed as finished']);

  const state = Nexus.atomic();
  const running = watched(
    Nexus.task(() => {
      for (state.add(); !Nexus.current.signal.aborted; );
      state.add();
    }),
  );
  await until(() => state.value === 1);
  assert.deepEqual([running.abort(), running.abort()], [true, false]);
  await until(() => state.value === 2);
});

test('a Context has globals of its own', () => {
  const globals = { base: 2 };
  const context = new Nexus.Context(globals);
  assert.equal(context.eval('base *= 3; exports = base + 1; typeof process'), 'undefined');
  assert.deepEqual([context.exports, globals], [7, { base: 2 }]);
  assert.throws(
    () => context.eval('missing', 'snippet.js', 12),
    ({ stack }) => stack.includes('snippet.js:12'),
  );
  assert.throws(() => context.eval('1', 'a.js', 1n), { status: 400, message: /^line/ });
  assert.throws(() => context.eval('1', 7), { status: 400, message: /^filename/ });
});

test('a Module loads a file at once', () => {
  assert.equal(
    new Nexus.Module(path.relative('.', fixture('modules/reports.js'))).exports.double(2),
    4,
  );
  assert.throws(() => new Nexus.Module('absent.js'), { code: 'MODULE_NOT_FOUND' });
});

test('register sets the globals, which tasks can use too', async () => {
  const script =
    "console.inspect({ a: 'x', list: [1, 2] }); console.inspect([[1]], { depth: 0 }); Nexus.run(() => Nexus.current.signal.aborted).then(console.inspect)";
  for (const flag of ['--require', '--import']) {
    assert.equal(
      await output(process.execPath, [flag, 'nexus-parallel/register', '-e', script]),
      "{ a: 'x', list: [ 1, 2 ] }\n[ [Array] ]\nfalse",
    );
  }
});
