'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const Nexus = require('nexus-parallel');
const { meet, sleep } = require('../support/work.js');

Nexus.configure({ threads: 2 });

test('emit calls listeners at once and in order, and resolves to their results', async () => {
  const emitter = new (class extends Nexus.EventEmitter {})();
  const calls = [];
  assert.equal(
    emitter.on('a', (list) => sleep(5, list.push('slow'))),
    undefined,
  );
  emitter.on('a', function (list) {
    list.push('quick');
    return this;
  });
  const results = emitter.emit('a', calls);
  assert.deepEqual(calls, ['slow', 'quick']);
  assert.deepEqual([await results, await emitter.emit('error')], [[1, undefined], []]);
});

test('once, many, off and allOff', async () => {
  const emitter = new Nexus.EventEmitter();
  const twice = () => 'twice';
  emitter.once('a', () => emitter.emit('a'));
  emitter.many('a', () => 'many', 2);
  assert.deepEqual([await emitter.emit('a'), await emitter.emit('a')], [[['many'], 'many'], []]);

  emitter.on('b', () => emitter.off('b', twice));
  emitter.on('b', twice);
  emitter.on('b', twice);
  assert.deepEqual(
    [await emitter.emit('b'), await emitter.emit('b')],
    [[undefined, 'twice', 'twice'], [undefined]],
  );
  emitter.allOff('b');
  assert.deepEqual(await emitter.emit('b'), []);
});

test('bad arguments throw', () => {
  const emitter = new Nexus.EventEmitter();
  for (const call of [
    () => emitter.on('a'),
    () => emitter.many('a', () => {}, 0),
    () => emitter.allOff(),
    () => emitter.emit(1),
  ]) {
    assert.throws(call, { code: 'ERR_NEXUS_INVALID_ARGUMENT' });
  }
});

test('when two listeners throw, emit rejects with the first and emitSettled gives both', async () => {
  const emitter = new Nexus.EventEmitter();
  for (const name of ['first', 'second']) {
    emitter.on('a', () => {
      throw name;
    });
  }
  await assert.rejects(emitter.emit('a'), (reason) => reason === 'first');
  assert.deepEqual(
    (await emitter.emitSettled('a')).map(({ reason }) => reason),
    ['first', 'second'],
  );
});

test('parallel listeners run on workers, each with its own loop variable', async () => {
  const emitter = new Nexus.EventEmitter({ parallel: true });
  for (let i = 0; i < 4; i++) emitter.on('test', (v) => `${v + i}`);
  assert.deepEqual(await emitter.emit('test', 10), ['10', '11', '12', '13']);

  const together = (counter) => meet(counter, 2);
  emitter.on('meet', together);
  emitter.on('meet', Nexus.task(together));
  assert.equal((await emitter.emit('meet', Nexus.atomic())).length, 2);
  emitter.off('meet', together);
  assert.equal((await emitter.emit('meet', Nexus.atomic(2))).length, 1);
});
