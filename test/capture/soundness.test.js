'use strict';

// Capture has no effect on the app, and the way in which code is written has none on capture.

const assert = require('node:assert/strict');
const { randomBytes } = require('node:crypto');
const path = require('node:path');
const { test } = require('node:test');
const Handlebars = require('handlebars');
const Nexus = require('nexus-parallel');
const ts = require('typescript');
const { adviseMove } = require('../../lib/capture/advice.js');
const { runApp, writeApp } = require('../setup/app.js');
const { execute, output, program } = require('../support/child.js');
const { scratchFolder } = require('../support/scratch.js');

Nexus.configure({ threads: 1 });

test("only the getters of what a task uses are run, and a transpiler's exports are found", async () => {
  const folder = scratchFolder({
    'lazy.js': `const fired = [];
      const where = () => require('node:worker_threads').isMainThread;
      const service = { where };
      module.exports = { __esModule: true, fired, get crypto() { fired.push('crypto'); },
        get helper() { fired.push('helper'); }, get where() { return where; }, get service() { return service; } };`,
  });
  const { fired, service, where: renamed } = require(path.join(folder, 'lazy.js'));
  const helper = new (class Helper {})();
  assert.deepEqual(await Nexus.run(() => [renamed(), service.where(), typeof helper]), [
    false,
    false,
    'object',
  ]);
  assert.deepEqual(fired, []);
});

test('helpers that share scopes get the right variables, however often they are captured', async () => {
  const base = 100;
  const outer = (n) => base + n;
  let swapped = () => 'first';
  const make = (n) => {
    const inner = () => outer(n);
    function declared() {
      return inner() + n;
    }
    {
      const n = 'shadow';
      return () => [declared(), n, swapped()];
    }
  };
  for (let n = 0; n < 12; n++) {
    if (n === 9)
      swapped = (
        (base) => () =>
          base
      )('second');
    assert.deepEqual(await Nexus.run(make(n)), make(n)());
  }
});

test('private state is told from the syntax tree, and from the WeakMaps themselves', async () => {
  const cache = new WeakMap();
  class Quoted {
    static #made = 0;
    // See manual.#sizes.
    describe() {
      return `.#notes${Quoted.#made}`;
    }
  }
  class Commented {
    // See manual.#sizes, and cache.get(this).
    describe() {
      return '.#notes';
    }
  }
  const stateOf = (object) => cache.get(object);
  class Indirect {
    describe() {
      return stateOf(this);
    }
  }
  const describe = Nexus.task((item) => item.describe());
  assert.equal(await describe(new Commented()), '.#notes');
  const item = new Indirect();
  cache.set(item, 1);
  await assert.rejects(describe(item), {
    message: /is an instance of Indirect, which cannot cross.*types/,
  });
  await assert.rejects(describe(new Quoted()), /static private field #made/);
});

test('a value that is drawn once, or a parameter, is not sent to Nexus.setup', () => {
  const signed = Handlebars.compile(`${randomBytes(4).toString('hex')} {{a}}`);
  assert.match(
    adviseMove(() => signed({})),
    /soundness\.test\.js:\d+\. It is made from a value that is drawn once.*as an argument/,
  );
  assert.match(
    ((req) => adviseMove(() => req.url))(new Request('http://localhost')),
    /It is a parameter/,
  );
  assert.equal(
    adviseMove(() => randomBytes(1)),
    undefined,
  );
});

test('it keeps nothing that is logged, and causes no deprecation', async () => {
  const flags = ['--expose-gc', '--pending-deprecation', '--throw-deprecation'];
  const main = async (Nexus) => {
    const log = (object = {}) => console.log(object) ?? new WeakRef(object);
    const factor = 2;
    await Nexus.run(() => factor);
    const logged = [log()];
    await Nexus.all(Array.from({ length: 30 }, (_, n) => () => n));
    logged.push(log());
    await require('./test/support/probes.js').until(
      () => gc() ?? logged.every((ref) => !ref.deref()),
    );
    console.log('freed');
  };
  assert.equal(await output(process.execPath, [...flags, ...program(main)]), '{}\n{}\nfreed');
});

test('an inspector that shows no scopes is a clear error', async () => {
  const main = async (Nexus) => {
    const { prototype } = require('node:inspector').Session;
    const { post } = prototype;
    prototype.post = function (method, parameters, done) {
      post.call(this, method, parameters, (error, result) => {
        const internalProperties = result.internalProperties?.filter(
          ({ name }) => name !== '[[Scopes]]',
        );
        done(error, { ...result, internalProperties });
      });
    };
    const rate = 3;
    await Nexus.run(() => rate).catch(({ message }) => console.log(message));
  };
  assert.match(
    await output(process.execPath, program(main)),
    /inspector of Node v[\d.]+ does not show them.*scope/,
  );
});

test('thousands of closures earn one warning, which points to map', async () => {
  const main = async (Nexus) => {
    for (const _ of [1, 2]) await Nexus.all(Array.from({ length: 1000 }, (_, n) => () => n));
  };
  const { stderr } = await execute(process.execPath, program(main));
  assert.equal(stderr.match(/NEXUS_MANY_CLOSURES.*Nexus\.map/g).length, 1);
});

test('source maps change no result, and lead stacks and edits to the original', async () => {
  const source = `const Nexus = require('nexus-parallel');
    const Handlebars = require('handlebars');
    interface Unused {
      moves: 'the lines';
    }
    let rate: number = 1;
    export const setRate = (value: number) => { rate = value; };
    export const convert = (amount: number) => amount * rate;
    export const onWorker = () => Nexus.run(convert, 100);
    const check = (n: number) => {
      if (n > rate) throw new Error('too much');
    };
    export const fail = Nexus.task(() => check(9));
    export const alone = Nexus.task(() => { throw new Error('alone'); });
    const page = Handlebars.compile('');
    export const refused = Nexus.task(() => page({}));`;
  const compilerOptions = { module: 'commonjs', target: 'es2022', sourceMap: true };
  const { outputText, sourceMapText } = ts.transpileModule(source, {
    compilerOptions,
    fileName: 'money.ts',
  });
  const main = writeApp({
    'main.cjs': `const money = require('./money.js');
      money.setRate(3);
      const failures = [money.fail(), money.alone(), money.refused()].map((call) => call.catch((error) => error.stack));
      Promise.all([money.onWorker(), ...failures]).then((all) => console.log(JSON.stringify(all)));`,
    'money.js': outputText,
    'money.js.map': sourceMapText,
    'money.ts': source,
  });
  const [result, failed, alone, refused] = await runApp(main, { flags: ['--enable-source-maps'] });
  assert.equal(result, 300);
  assert.match(failed, /at check \(\S*money\.ts:11:27\)\n.*money\.ts:13:42/);
  assert.match(alone, /^Error: alone\n.*money\.ts:14:51/);
  assert.match(
    refused,
    /money\.ts:15\n {2}const page = Nexus\.setup\(\(\) => Handlebars\.compile\(''\)\);/,
  );
});

test("a debugger's breakpoint in a task's file is hit on the worker", async () => {
  const main = writeApp({
    'main.cjs': `const inspector = require('node:inspector');
      inspector.open(0, '127.0.0.1');
      const task = Nexus.task((n) => {
        return n + 1;
      });
      const session = new inspector.Session();
      session.connect();
      const hits = [];
      const send = (sessionId, id, method, params) =>
        session.post('NodeWorker.sendMessageToWorker', { sessionId, message: JSON.stringify({ id, method, params }) });
      session.on('NodeWorker.attachedToWorker', ({ params: { sessionId } }) => {
        send(sessionId, 1, 'Debugger.enable');
        send(sessionId, 2, 'Debugger.setBreakpointByUrl', { url: require('node:url').pathToFileURL(__filename).href, lineNumber: 4 });
        send(sessionId, 3, 'Runtime.runIfWaitingForDebugger');
      });
      session.on('NodeWorker.receivedMessageFromWorker', ({ params: { sessionId, message } }) => {
        const { method, params } = JSON.parse(message);
        if (method !== 'Debugger.paused') return;
        if (params.hitBreakpoints.length > 0) hits.push(params.callFrames[0].location.lineNumber);
        send(sessionId, 4, 'Debugger.resume');
      });
      session.post('NodeWorker.enable', { waitForDebuggerOnStart: true });
      task(1).then((result) => {
        console.log(JSON.stringify([result, hits]));
        session.disconnect();
        inspector.close();
      });`,
  });
  assert.deepEqual(await runApp(main), [2, [4]]);
});

test('a function that replaces itself is refused, since its copy could not', async () => {
  // biome-ignore lint/suspicious/noFunctionAssign: This is the idiom under test.
  function once() {
    once = () => 1;
    return once();
  }
  await assert.rejects(
    Nexus.run(() => once()),
    { code: 'ERR_NEXUS_CAPTURE', message: /"once".*uses its own name as a variable/ },
  );
});

test("a class's constant is the worker's own, or a copy if the app has changed or added it", async () => {
  const main = writeApp({
    'main.cjs': `const { Plan, cheapest } = require('./plans.cjs');
      const plans = Plan.load(); // nexus-ignore
      const fn = () => plans.map((plan) => [plan.allows(20), plan === cheapest()]);
      compare(Nexus.task(fn), fn);`,
    'plans.cjs': `class Plan {
        static current = null;
        static FREE = new Plan(1);
        static PRO = new Plan(10);
        static TEAM = new Plan(30);
        static { Plan.current = Plan.FREE; }
        constructor(limit) { this.limit = limit; }
        allows(n) { return n <= this.limit; }
        static load() {
          [Plan.current, Plan.PRO.limit, Plan.LATE] = [Plan.TEAM, 50, new Plan(40)];
          return [Plan.FREE, Plan.PRO, Plan.TEAM, Plan.LATE];
        }
      }
      module.exports = { Plan, cheapest: () => Plan.FREE };`,
  });
  assert.equal((await runApp(main)).isSame, true);
});

test("a getter that a compiled index passes on is not run for another export's sake", async () => {
  const compile = (text) =>
    ts.transpileModule(text, { compilerOptions: { module: 'commonjs', target: 'es2022' } })
      .outputText;
  const main = writeApp({
    'main.cjs': `const index = require('./index.js');
      const tag = Symbol();
      Nexus.setup(() => index.sum);
      const fn = () => [index.sum, typeof tag];
      compare(Nexus.task(fn), fn);`,
    'index.js': compile("export { pool } from './db.cjs'; export const sum = 1;"),
    'db.cjs': 'module.exports = { get pool() { process.exit(1); } };',
  });
  assert.equal((await runApp(main)).isSame, true);
});
