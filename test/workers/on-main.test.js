// biome-ignore-all lint/suspicious/noThenProperty: database clients give such lazy results
'use strict';

const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { once } = require('node:events');
const { describe, test } = require('node:test');
const { pathToFileURL } = require('node:url');
const { isMainThread } = require('node:worker_threads');
const Nexus = require('nexus-parallel');
const { ROOT, output, program } = require('../support/child.js');
const { until } = require('../support/probes.js');
const { scratchFolder } = require('../support/scratch.js');
const { resetAfterEach } = require('../support/settings.js');
const { sleep } = require('../support/work.js');

resetAfterEach({ threads: 1 });

class Missing extends Error {
  status = 404;
}

class Order {
  constructor(cents) {
    this.cents = cents;
  }

  get total() {
    return this.cents / 100;
  }
}

class Store {
  #orders = new Map([[1, 250]]);
  ran = [];
  user = { findMany: (where) => ({ then: (resolve) => resolve([{ where, isMainThread }]) }) };

  async find(id) {
    if (this.#orders.has(id)) return new Order(this.#orders.get(id));
    throw new Missing(`No order ${id}`);
  }

  transaction(body) {
    return body();
  }

  deleteMany() {
    const query = { where: () => query, then: (resolve) => resolve(this.ran.push('deleteMany')) };
    return query;
  }

  select() {
    return { where() {} };
  }

  async itself() {
    return this;
  }
}

for (const sameThread of [false, true]) {
  describe(sameThread ? 'in sameThread mode' : 'on a worker', () => {
    const it = (name, body) => test(name, (t) => body(t, Nexus.configure({ sameThread })));

    it('functions, methods and nested paths run on the main thread', async () => {
      const [db, add] = [Nexus.onMain(new Store()), Nexus.onMain((a, b) => [a + b, isMainThread])];
      const result = await Nexus.run(async () => {
        const { find } = db;
        const orders = [db.find(1), find(1), db.find.call(db, 1), db.find.bind(db, 1)()];
        return [
          await add(1n, 2n),
          (await Promise.all(orders)).map(({ total }) => total),
          await db.user.findMany(new Set([1])),
          (await (await db.itself()).find(1)).total,
        ];
      });
      const users = [{ where: new Set([1]), isMainThread: true }];
      assert.deepEqual(result, [[3n, true], [2.5, 2.5, 2.5, 2.5], users, 2.5]);
    });

    it('arguments and results are copies, and errors keep their class', async () => {
      const [db, shared] = [Nexus.onMain(new Store()), [1]];
      const swap = Nexus.onMain((list) => list.push('main') && shared);
      const seen = await Nexus.run(async () => {
        const mine = [];
        (await swap(mine)).push('task');
        const error = await db.find(2).catch((thrown) => thrown);
        return [mine, error instanceof Missing, error.status];
      });
      assert.deepEqual([seen, shared], [[[], true, 404], [1]]);
      await assert.rejects(
        Nexus.run(() => db.find(3)),
        new Missing('No order 3'),
      );
      await assert.rejects(
        Nexus.run(() => db.lose()),
        /has no method "lose"/,
      );
    });

    it('callbacks, query builders and plain properties are refused, and no half-built query runs', async () => {
      const store = new Store();
      const db = Nexus.onMain(store);
      for (const misuse of [
        () => db.transaction(() => 1),
        () => db.deleteMany().where('id', 1),
        async () => (await db.select()).where(),
      ]) {
        await assert.rejects(Nexus.run(misuse), /whole query in one function/);
      }
      await assert.rejects(
        Nexus.run(() => `${db.ran}`),
        /Only calls reach the main thread/,
      );
      await assert.rejects(
        Nexus.run(() => Object.assign(db, { ran: 1 })),
        /Only calls reach/,
      );
      assert.equal(await Nexus.run(() => db.deleteMany()), 1);
    });

    it('calls that nobody awaits arrive in order, and a failure among them is a warning', async () => {
      const lines = [];
      const name = `fail${Number(sameThread)}`;
      const log = Nexus.onMain({
        info: (line) => lines.push(line) && new WeakMap(),
        [name]: () => Promise.reject(new Error('disk full')),
      });
      const warnings = [];
      process.once('warning', (warning) => warnings.push(warning));
      const chatter = Nexus.task(() => {
        for (let line = 0; line < 3000; line++) log.info(line);
        log[name]();
        setTimeout(() => log.info('late'), 5);
        return require('node:worker_threads').threadId;
      });
      const worker = await chatter();
      assert.deepEqual(lines.slice(0, 3000), [...Array(3000).keys()]);
      await until(() => lines.at(-1) === 'late' && warnings.length > 0);
      const [{ code, message }] = warnings;
      assert.deepEqual([code, /disk full/.test(message)], ['NEXUS_ON_MAIN_FAILED', true]);
      assert.equal(await Nexus.run(() => require('node:worker_threads').threadId), worker);
    });

    it("the function sees the request's context and the task's signal", async () => {
      const [listed, unlisted] = [new AsyncLocalStorage(), new AsyncLocalStorage()];
      Nexus.configure({ context: [listed] });
      const look = Nexus.onMain(async () => [
        await sleep(1, listed.getStore()),
        unlisted.getStore(),
      ]);
      const task = Nexus.task(async () => [await look(), await listed.run('inner', look)]);
      const request = (id) => listed.run(id, () => unlisted.run(-id, task));
      assert.deepEqual(await Promise.all([request(1), request(2)]), [
        [
          [1, -1],
          ['inner', -1],
        ],
        [
          [2, -2],
          ['inner', -2],
        ],
      ]);

      const [controller, cleaned] = [new AbortController(), []];
      const clean = Nexus.onMain((what) => cleaned.push(what));
      const query = Nexus.onMain(async () => {
        setImmediate(() => controller.abort('gone'));
        await once(Nexus.current.signal, 'abort');
        cleaned.push(Nexus.current.signal.reason);
      });
      const call = Nexus.task(() => query().finally(() => clean('task'))).with({
        signal: controller.signal,
      })();
      await assert.rejects(call, (reason) => reason === 'gone');
      await until(() => cleaned.length === 2);
      assert.deepEqual(cleaned.sort(), ['gone', 'task']);
    });

    it('a handle crosses as an argument, a result and a reply', async () => {
      const open = Nexus.onMain((base) => ({ counter: Nexus.onMain({ next: () => ++base }) }));
      const back = await Nexus.run(
        async ({ handle }) => {
          const { counter } = await handle(10);
          await counter.next();
          return counter;
        },
        { handle: open },
      );
      assert.equal(await back.next(), 12);
    });

    it('the function may start tasks on a full pool, past any limit, and while closing', async () => {
      const again = Nexus.onMain((n) => down(n));
      const down = Nexus.task(async (n) => (n === 0 ? 0 : 1 + (await again(n - 1))), {
        concurrency: 1,
      });
      const deep = down(5);
      await Nexus.close();
      assert.equal(await deep, 5);

      const [toA, toB] = [Nexus.onMain(() => a(false)), Nexus.onMain(() => b(false))];
      const a = Nexus.task(async (goesOn) => (goesOn ? sleep(20).then(toB) : 'a'), {
        concurrency: 1,
      });
      const b = Nexus.task(async (goesOn) => (goesOn ? sleep(20).then(toA) : 'b'), {
        concurrency: 1,
      });
      assert.deepEqual(await Promise.all([a(true), b(true)]), ['b', 'a']);

      // More tasks than overlap on a worker all wait for one that is queued behind them.
      const shared = Nexus.onMain(() => last);
      const waiter = Nexus.task(() => shared());
      const waiting = Array.from({ length: 700 }, () => waiter());
      const last = Nexus.run(() => 7);
      assert.deepEqual(new Set(await Promise.all(waiting)), new Set([7]));
    });
  });
}

test('on the main thread a handle gives promises too, and copies nothing', async () => {
  const db = Nexus.onMain(new Store());
  assert(db.transaction(() => 1) instanceof Promise);
  assert.equal(await db.transaction(() => Store), Store);
  await assert.rejects(db.find(9), Missing);
  assert.equal(await db, db);
  assert.equal(Nexus.onMain(db), db);
  assert.throws(() => Nexus.onMain(3), /must be a function, or an object/);
  assert.throws(() => Nexus.onMain(Promise.resolve()), /Await it first/);
  assert.throws(() => Nexus.task(db), /runs on the main thread/);
});

test("a module's top-level handle leads to the main thread also where a worker loads the module", async () => {
  const head = `const Nexus = require(${JSON.stringify(ROOT)}); const threads = require('node:worker_threads');`;
  const folder = scratchFolder({
    'db.js': `${head} exports.where = Nexus.onMain(() => threads.isMainThread);`,
    'db.mjs': `import Nexus from '${pathToFileURL(ROOT)}/lib/index.js'; import threads from 'node:worker_threads';
      await 0; export const where = Nexus.onMain(() => threads.isMainThread);`,
    'job.js': `${head} const db = require('./db.js');
      exports.ask = async () => [await db.where(), await (await import('./db.mjs')).where()];
      exports.make = () => Nexus.onMain(() => 1);`,
  });
  const job = Nexus.offload(`${folder}/job.js`);
  await assert.rejects(job.ask(), /db\.js:1:\d+, which has not run on the main thread/);
  require(`${folder}/db.js`);
  await import(pathToFileURL(`${folder}/db.mjs`));
  assert.deepEqual(await job.ask(), [true, true]);
  await assert.rejects(job.make(), /inside a function on a worker/);
});

test('a target lives while a worker holds its handle, and no longer', async () => {
  const main = async (Nexus) => {
    const { until } = require('./test/support/probes.js');
    const collected = (ref) =>
      until(async () => {
        await new Promise(setImmediate);
        globalThis.gc();
        return !ref.deref();
      });
    Nexus.configure({ threads: 1 });
    const lend = async (fn) => {
      const target = { answer: () => 42 };
      await Nexus.run(fn, Nexus.onMain(target));
      return new WeakRef(target);
    };
    const kept = await lend((handle) => void Reflect.set(process, 'kept', handle));
    await collected(await lend((handle) => handle.answer()));
    console.log(await Nexus.run(() => Reflect.get(process, 'kept').answer()));
    await Nexus.close();
    await collected(kept);
  };
  assert.equal(await output(process.execPath, ['--expose-gc', ...program(main)]), '42');
});

test('a preload may call the main thread, and no task runs before it has its answer', async () => {
  const folder = scratchFolder({
    'config.js': `exports.read = require(${JSON.stringify(ROOT)}).onMain(() => sleep(50, 'read'));
      const { setTimeout: sleep } = require('node:timers/promises');`,
    'preload.mjs': "process.settings = await (await import('./config.js')).default.read();",
  });
  require(`${folder}/config.js`);
  const pool = Nexus.pool({ threads: 1, preload: `${folder}/preload.mjs` });
  assert.equal(await pool.run(() => process.settings), 'read');
});

test('a task lends just its own permit to the calls that it makes through the main thread', async () => {
  const inside = Nexus.atomic();
  const fanOut = Nexus.onMain(() => Promise.all([1, 2, 3, 4].map(() => task(false))));
  const task = Nexus.task(
    async (isOuter) => {
      if (isOuter) return fanOut();
      const count = await sleep(5, inside.add());
      inside.add(-1);
      return count;
    },
    { concurrency: 1 },
  );
  assert.deepEqual(await task(true), [1, 1, 1, 1]);
});
