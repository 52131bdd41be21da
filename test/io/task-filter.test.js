'use strict';

const assert = require('node:assert/strict');
const { PassThrough } = require('node:stream');
const { test } = require('node:test');
const threads = require('node:worker_threads');
const Nexus = require('nexus-parallel');
const { until } = require('../support/probes.js');
const { memorySink, sampleText, streamOf } = require('../support/streams.js');

const { IO } = Nexus;
const TEXT = sampleText(40_000);
const UTF8 = { encoding: 'utf8' };

test('lines are transformed on workers, and two streams can share the filter', async () => {
  const header = 'first\n';
  const filter = new IO.TaskFilter(
    (lines, index) =>
      threads.isMainThread ? '' : (index === 0 ? header : '') + lines.toUpperCase(),
    UTF8,
  );
  const sinks = [memorySink(), memorySink()];
  await Promise.all(
    sinks.map((sink) => streamOf(`${TEXT}last`, new IO.LineFilter(), filter).pipe(sink)),
  );
  for (const sink of sinks) assert(String(sink.bytes()) === `${header}${TEXT.toUpperCase()}LAST`);
});

test('chunks overlap, and come out in order', async () => {
  const ended = Nexus.atomic(0);
  const filter = new IO.TaskFilter(
    async (chunk, index) => {
      while (index === 0 && ended.value < 2) await new Promise((wake) => setTimeout(wake, 1));
      ended.add();
      return chunk === 'drop' ? null : { chunk };
    },
    { concurrency: 3 },
  );
  const stream = new IO.ReadableStream(PassThrough.from(['a', 'drop', 'b', 'c']));
  stream.pushFilter(filter);
  const sink = memorySink();
  await stream.pipe(sink);
  assert.deepEqual(sink.chunks, [{ chunk: 'a' }, { chunk: 'b' }, { chunk: 'c' }, null]);
});

test('a result or a failure does not wait for the next chunk', async () => {
  const source = new PassThrough();
  const stream = new IO.ReadableStream(source);
  const check = Nexus.task((text) => {
    if (text === 'bad') throw Object.assign(new RangeError('no'), { status: 422 });
    return text;
  });
  stream.pushFilter(new IO.TaskFilter(check, UTF8));
  const sink = memorySink();
  const done = stream.pipe(sink).then();
  source.write('good');
  await until(() => String(sink.bytes()) === 'good');
  source.write('bad');
  await assert.rejects(done, { name: 'RangeError', status: 422 });
});

test('a cut character, a missing result and a runaway are errors', async () => {
  const run = (text, ...filters) => streamOf(text, ...filters).resume();
  await assert.rejects(
    run('€'.repeat(400_000), new IO.TaskFilter((text) => text, UTF8)),
    /Put a LineFilter/,
  );
  await assert.rejects(run('a', new IO.TaskFilter(() => {})), /returned nothing/);
  const runaway = () => {
    for (;;) Nexus.current.signal.throwIfAborted();
  };
  await assert.rejects(run('a', new IO.TaskFilter(runaway, { timeout: 20 })), {
    code: 'ERR_NEXUS_TIMEOUT',
  });
});
