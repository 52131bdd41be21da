'use strict';

// Each scenario runs in a process of its own, amid the jobs of `fixtures/stress/jobs.js`.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { prepare } = require('../fixtures/stress/jobs.js');
const { execute } = require('../support/child.js');
const { needsSignals } = require('../support/platform.js');
const { scratchFolder } = require('../support/scratch.js');
const { dice, effort, linuxOnly, scenario, scenarioFile } = require('./support.js');

test('workers are terminated amid tasks, pipelines and sockets', linuxOnly, async () => {
  const rounds = effort(10, 500);
  assert.equal(await scenario('terminate', [rounds]), `survived ${rounds}`);
});

for (const [how, expected] of [
  ['exit', { code: 7, signal: null }],
  ['throw', { code: 1, signal: null }],
  ['reject', { code: 1, signal: null }],
  ['SIGTERM', { code: null, signal: 'SIGTERM' }],
]) {
  const skip =
    (how === 'SIGTERM' && needsSignals.skip) ||
    (how === 'reject' && effort('only npm run stress has the time for it', false));
  test(`${how} ends a process that is busy in every way`, { skip }, async () => {
    const folder = prepare(scratchFolder());
    const roll = dice();
    for (let round = 0; round < effort(1, 15); round++) {
      const args = [scenarioFile('ending'), folder, how, roll(150)];
      const { code, signal, stderr } = await execute(process.execPath, args, { timeout: 60_000 });
      assert.deepEqual({ code, signal }, expected, stderr);
      assert.match(stderr, code === 1 ? /Error: On purpose/ : /^$/);
    }
  });
}

for (const storm of ['aborts', 'closes']) {
  test(`a storm of ${storm} settles every call, and leaves nothing`, linuxOnly, async (t) => {
    const tally = await scenario('storm', [storm, effort(3, 150)]);
    assert(JSON.parse(tally).stopped > 0);
    t.diagnostic(tally);
  });
}

test('a storm on pools with limits, urgencies, recycling and calls to the main thread', async (t) => {
  const tally = JSON.parse(await scenario('pools', [effort(3, 150)]));
  assert(tally.done > 0 && tally.stopped > 0);
  t.diagnostic(JSON.stringify(tally));
});

test('a task that runs out of memory rejects, and its worker is replaced', async () => {
  const env = { NODE_OPTIONS: '--max-old-space-size=40' };
  assert.equal(await scenario('memory', ['task', effort(1, 10)], env), 'survived');
});

test("a user's worker runs out of memory amid its jobs", async () => {
  assert.equal(await scenario('memory', ['worker', effort(1, 10)]), 'survived');
});

test('the memory of results comes back', linuxOnly, async () => {
  assert.equal(await scenario('memory', ['results', effort(20_000, 1_000_000)]), 'survived');
});

test('a flood piles nothing up while the event loop is blocked', linuxOnly, async () => {
  assert.equal(await scenario('memory', ['blocked', effort(400, 5000)]), 'survived');
});

test('the addon is loaded again and again in one thread', linuxOnly, async () => {
  assert.equal(await scenario('reload', [effort(4, 100)]), '2 threads');
});
