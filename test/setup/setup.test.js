'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { isMainThread, threadId } = require('node:worker_threads');
const { asClass, asValue, createContainer } = require('awilix');
const Decimal = require('decimal.js');
const Handlebars = require('handlebars');
const MarkdownIt = require('markdown-it');
const MiniSearch = require('minisearch');
const Nexus = require('nexus-parallel');
const z = require('zod');
const { output, program } = require('../support/child.js');

Nexus.configure({ threads: 2, strict: true });

async function assertSameAsInline(fn, ...args) {
  assert.deepEqual(await Nexus.run(fn, ...args), await fn(...args));
}

test('it runs now, gives its result, and starts no thread', () => {
  const results = [Nexus.setup(() => 7), Nexus.setup(() => undefined), Nexus.setup(() => Math)];
  assert.deepEqual([results, Nexus.stats().threads], [[7, undefined, Math], 0]);
});

test('a configured package reaches running workers, a task that has run, and every pool', async (t) => {
  const other = Nexus.pool({ threads: 1 });
  t.after(() => other.close());
  const third = () => new Decimal(1).div(3).toString();
  const task = Nexus.task(third);
  await Nexus.warm(task);
  assert.equal(await task(), third());
  Nexus.setup(() => Decimal.set({ precision: 30 }));
  Nexus.setup(() => Decimal.set({ precision: Decimal.precision + 10 }));
  const answers = await Promise.all([...Array.from({ length: 20 }, task), other.run(third)]);
  assert.deepEqual(new Set(answers), new Set([`0.${'3'.repeat(40)}`]));
});

test('templates, schemas, plugin chains and indexes that refer to themselves', async () => {
  const page = Nexus.setup(() => Handlebars.compile('<b>{{name}}</b>'));
  const Tree = Nexus.setup(() => z.object({ kids: z.array(z.lazy(() => Tree)) }));
  const md = Nexus.setup(
    () => new MarkdownIt({ highlight: (code) => md.utils.escapeHtml(code + SUFFIX) }),
  );
  const index = Nexus.setup(() => new MiniSearch({ fields: ['title'] }));
  Nexus.setup(() => index.addAll([{ id: 1, title: 'oak table' }]));
  const SUFFIX = '<end>';
  await assertSameAsInline(() => [
    page({ name: '&' }),
    Tree.safeParse({ kids: [{ kids: [1] }] }).success,
    md.render('```\n<a>\n```'),
    index.search('oak'),
  ]);
});

test('services keep their private fields, classes and state, also out of a container', async () => {
  class Overdrawn extends Error {}
  class Account {
    #balance;
    constructor({ opening }) {
      this.#balance = opening;
    }
    take(amount) {
      if (amount > this.#balance) throw new Overdrawn('no');
      this.#balance -= amount;
      return this.#balance;
    }
  }
  const services = await Nexus.setup(async () => {
    const { setImmediate } = await import('node:timers/promises');
    const container = createContainer().register({
      opening: asValue(await setImmediate(10)),
      account: asClass(Account).singleton(),
    });
    return { container, lists: new Map([['seen', []]]) };
  });
  const { account: resolved } = services.container.cradle;
  const seen = services.lists.get('seen');
  await assertSameAsInline(() => [
    resolved.take(1),
    resolved instanceof Account,
    seen.push(1),
    services.lists.get('seen'),
  ]);
  await assert.rejects(
    Nexus.run(() => resolved.take(100)),
    Overdrawn,
  );
});

test('it has its data as that was, and may change it', async () => {
  const options = { greeting: 'hello' };
  const templates = {};
  const made = Nexus.setup(() => {
    templates.hi = Handlebars.compile(`${options.greeting} {{name}}`);
    return { options, first: options.greeting };
  });
  assert.equal(await Nexus.run(() => made.options === options), true);
  options.greeting = 'later';
  await assertSameAsInline(() => [templates.hi({ name: 'you' }), made.first, options.greeting]);
});

test('a class whose variable has changed since is not taken from the set-up', async () => {
  let rate = 1;
  class Tax {
    on(amount) {
      return amount * rate;
    }
  }
  Nexus.setup(() => new Tax().on(1));
  rate = 2;
  await assertSameAsInline(() => new Tax().on(5));
});

test('it runs once on each worker, also on replacements, which dispose of it', async () => {
  const pool = Nexus.pool({ threads: 1, recycleAfter: 2 });
  const [runs, inner, disposals] = [Nexus.atomic(), Nexus.atomic(), Nexus.atomic()];
  const state = await Nexus.setup(
    async () => {
      runs.add();
      Nexus.setup(() => inner.add(), { pools: [pool] });
      return { threadId };
    },
    {
      pools: [pool],
      dispose: async (own) => own === state && disposals.add(Number(own.threadId === threadId)),
    },
  );
  const where = pool.task(() => [state.threadId, threadId]);
  const workers = new Set();
  for (let call = 0; call < 5; call++) {
    const [made, running] = await where();
    assert.equal(made, running);
    workers.add(running);
  }
  await pool.close();
  assert.deepEqual([workers.size, runs.value, inner.value, disposals.value], [3, 4, 4, 3]);
  await assert.rejects(
    Nexus.run(() => state.threadId),
    {
      code: 'ERR_NEXUS_CAPTURE',
      message: /setup\.test\.js:\d+, which does not run in the task's pool/,
    },
  );
  assert.equal(runs.value, 4);
});

test('its failure on a worker rejects the waiting calls, and a new worker tries again', async (t) => {
  const pool = Nexus.pool({ threads: 1 });
  t.after(() => pool.close());
  const isDown = Nexus.atomic(1);
  Nexus.setup(
    () => {
      if (!isMainThread && isDown.value) throw new RangeError('no database');
    },
    { pools: [pool] },
  );
  for (const { reason } of await Promise.allSettled([1, 2, 3].map((n) => pool.run(() => n)))) {
    assert.equal(reason.code, 'ERR_NEXUS_SETUP');
    assert.match(reason.message, /setup\.test\.js:\d+ failed on a worker: no database/);
    assert(reason.cause instanceof RangeError);
  }
  isDown.store(0);
  assert.equal(await pool.run(() => 4), 4);
});

test('one that fails here is not repeated', async () => {
  assert.throws(() => Nexus.setup(() => JSON.parse('{')), SyntaxError);
  await assert.rejects(
    Nexus.setup(async () => JSON.parse('{')),
    SyntaxError,
  );
  assert.equal(await Nexus.run(() => 1), 1);
});

test('what it cannot do is refused before it runs', () => {
  let made;
  assert.throws(
    () =>
      Nexus.setup(() => {
        made = 1;
      }),
    { code: 'ERR_NEXUS_CAPTURE', message: /const made = Nexus\.setup\(/ },
  );
  assert.equal(made, undefined);
  for (const args of [
    ['text'],
    [() => {}, { dispose: 1 }],
    [() => {}, { pools: [{}] }],
    [() => {}, { pool: [] }],
  ])
    assert.throws(() => Nexus.setup(...args), { code: 'ERR_NEXUS_INVALID_ARGUMENT' });
});

test('in sameThread mode it may use what cannot be captured', async () => {
  const printed = await output(
    process.execPath,
    program(async (Nexus) => {
      Nexus.configure({ sameThread: true });
      const mock = new WeakMap();
      const made = Nexus.setup(() => ({ mock }));
      console.log(await Nexus.run(() => made.mock === mock));
      Nexus.configure({ sameThread: false });
      await Nexus.run(() => 1).catch(({ code }) => console.log(code));
    }),
  );
  assert.equal(printed, 'true\nERR_NEXUS_CAPTURE');
});

test('a task may use a pool, and another task with its timeout', async (t) => {
  const pool = Nexus.pool({ threads: 1 });
  t.after(() => pool.close());
  const limited = Nexus.task(() => new Promise(() => {})).with({ timeout: 1 });
  assert.equal(await Nexus.run(() => pool.run((n) => n + 1, 1)), 2);
  await assert.rejects(
    Nexus.run(() => limited()),
    { code: 'ERR_NEXUS_TIMEOUT' },
  );
});
