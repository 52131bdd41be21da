'use strict';

const assert = require('node:assert/strict');
const { after, beforeEach, test } = require('node:test');
const { SpanKind, SpanStatusCode, context, propagation, trace } = require('@opentelemetry/api');
const { HttpInstrumentation } = require('@opentelemetry/instrumentation-http');
const {
  InMemorySpanExporter,
  NodeTracerProvider,
  SimpleSpanProcessor,
} = require('@opentelemetry/sdk-trace-node');
const Nexus = require('nexus-parallel');
const { instrument } = require('nexus-parallel/otel');

const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
new HttpInstrumentation().enable();
// These load `node:http`, which the instrumentation has to see.
const { EXPRESS, listen } = require('../support/http.js');
const { until } = require('../support/probes.js');

beforeEach(() => exporter.reset());
after(() => Nexus.close());

const named = (name) => exporter.getFinishedSpans().filter((span) => span.name === `nexus ${name}`);

async function whereAmI() {
  await new Promise((resolve) => setTimeout(resolve, 20));
  const { traceId, spanId } = trace.getActiveSpan()?.spanContext() ?? {};
  return { traceId, spanId, user: propagation.getActiveBaggage()?.getEntry('user')?.value };
}

test('each call has a span under its request’s, which is active inside the task', async (t) => {
  t.after(instrument());
  const look = Nexus.pool({ name: 'looking', threads: 1 }).task(whereAmI);
  const app = EXPRESS['Express 5']().get('/', async (_request, response) => {
    await Nexus.hash('md5', 'abc');
    response.json(await look());
  });
  const url = await listen(t, app);
  const ask = async (user) => (await fetch(url, { headers: { baggage: `user=${user}` } })).json();
  const answers = await Promise.all(['ann', 'bob', 'cy'].map(ask));
  assert.deepEqual(
    answers.map(({ user }) => user),
    ['ann', 'bob', 'cy'],
  );
  const requests = () => exporter.getFinishedSpans().filter(({ kind }) => kind === SpanKind.SERVER);
  await until(() => requests().length === 3);

  for (const { traceId, spanId } of answers) {
    const request = requests().find((span) => span.spanContext().traceId === traceId);
    const children = exporter
      .getFinishedSpans()
      .filter((span) => span.parentSpanContext?.spanId === request.spanContext().spanId);
    assert.deepEqual(
      children.map(({ attributes }) => `${attributes['nexus.pool']} ${attributes['nexus.task']}`),
      ['native hash', 'looking whereAmI'],
    );
    const { name, attributes } = children[1];
    assert.deepEqual([name, children[1].spanContext().spanId], ['nexus whereAmI', spanId]);
    assert(attributes['nexus.queue_ms'] >= 0 && attributes['nexus.run_ms'] >= 15);
  }
});

test('a call back to the main thread, and a call that stays on it, are inside the span too', async (t) => {
  t.after(instrument());
  const onMain = Nexus.onMain(whereAmI);
  const back = await Nexus.task(() => onMain(), { name: 'back' })();
  assert.equal(back.spanId, named('back')[0].spanContext().spanId);

  Nexus.configure({ sameThread: true });
  t.after(() => Nexus.configure({ sameThread: false }));
  await Nexus.task(() => trace.getActiveSpan().setAttribute('rows', 3) && 0, { name: 'here' })();
  assert.equal(named('here')[0].attributes.rows, 3);
});

test('a call that fails, is aborted or is never admitted ends its span with the error', async (t) => {
  t.after(instrument());
  const small = Nexus.pool({ threads: 1, maxQueueBytes: 10_000 });
  const task = small.task(
    (kind) => (kind ? new Promise((resolve) => setTimeout(resolve, 500)) : JSON.parse('{')),
    { name: 'fails' },
  );
  await assert.rejects(task(), SyntaxError);
  await assert.rejects(task.with({ timeout: 1 })('slow'));
  await assert.rejects(task('a'.repeat(20_000)));
  await assert.rejects(task(() => {}));
  assert.deepEqual(
    named('fails').map(({ status, attributes }) => [status.code, attributes['error.type']]),
    ['SyntaxError', 'ERR_NEXUS_TIMEOUT', 'ERR_NEXUS_TOO_LARGE', 'ERR_NEXUS_UNCLONEABLE'].map(
      (type) => [SpanStatusCode.ERROR, type],
    ),
  );
});

test('undoing it ends the spans under way, and leaves no context on the workers', async () => {
  const [undoFirst, undoSecond] = [instrument(), instrument()];
  const look = Nexus.pool({ threads: 1 }).task(whereAmI);
  undoFirst();
  undoFirst();
  const pending = look();
  undoSecond();
  assert.equal((await pending).spanId, named('whereAmI')[0].spanContext().spanId);
  const outer = trace.setSpan(context.active(), trace.getTracer('test').startSpan('outer'));
  assert.equal((await context.with(outer, look)).spanId, undefined);
  assert.equal(named('whereAmI').length, 1);
});
