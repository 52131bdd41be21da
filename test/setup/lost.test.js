'use strict';

// What a task would miss is reported with an edit, and pasting that edit mends the program.

const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { SAME, pasteEdits, runApp, writeApp } = require('./app.js');

const RUN = 'compare(Nexus.task(fn), fn);';

const WARNED = {
  'packages that the entry and a start-up function configure': {
    'main.mjs': `import { Settings } from 'luxon';
      import { marked } from 'marked';
      import { day } from './days.mjs';
      Settings.defaultZone = 'Pacific/Auckland';
      async function start() {
        marked.use({
          breaks: await Promise.resolve(true),
        });
      }
      await start();
      const fn = () => [day(0), marked.parse('a\\nb')];
      ${RUN}`,
    'days.mjs':
      "import { DateTime } from 'luxon'; export const day = (ms) => DateTime.fromMillis(ms).toISO();",
  },
  "helpers in a loop, the app's own module and a prototype": {
    'main.cjs': `const Handlebars = require('handlebars');
      const rates = require('./rates.cjs');
      Object.entries({ up: (text) => text.toUpperCase() }).forEach(([name, helper]) => Handlebars.registerHelper(name, helper));
      rates.init({ eur: 2 });
      BigInt.prototype.toJSON = function () { return String(this); };
      const fn = () => [rates.convert(2), JSON.stringify(1n), Handlebars.compile('{{up a}}')({ a: 'b' })];
      ${RUN}`,
    'rates.cjs':
      'let table = { eur: 1 }; exports.init = (given) => { table = given; }; exports.convert = (n) => n * table.eur;',
  },
};

WARNED['a polyfill that is imported for its effect'] = {
  'main.cjs': `require('polyfill');
    const fn = () => Reflect.answer?.();
    ${RUN}`,
  'node_modules/polyfill/index.js': 'Reflect.answer = () => 42;',
};

for (const [patch, use] of [
  ["Symbol.metadata ??= Symbol.for('metadata');", 'String(Symbol.metadata)'],
  ['Object.assign(Math, { clamp: (n) => Math.min(n, 1) });', 'Math.clamp?.(5)'],
  [
    'const { round } = Math;\nMath.round = (n) => Math.sign(n) * round(Math.abs(n));',
    'Math.round(-1.5)',
  ],
  [
    'const { stringify } = JSON;\nJSON.stringify = (value) => stringify(value ?? 0);',
    'JSON.stringify(null)',
  ],
  ['global.Promise = class extends Promise { static count() { return 1; } };', 'Promise.count?.()'],
  [
    'globalThis.Date = class extends Date { constructor(time = 0) { super(time); } };',
    'new Date().getTime()',
  ],
  ["Date.prototype.toString = function () { return 'day'; };", "'on ' + new Date(0)"],
  ['Date.now = () => 5;', '((clock = Date) => clock.now())()'],
  ['Promise.prototype.label = () => 1;', 'Promise.resolve().label?.()'],
  [
    "Object.defineProperty(Error.prototype, 'toJSON', { value() { return this.message; } });",
    "JSON.stringify(new Error('a'))",
  ],
  [
    "Object.defineProperty(Array.prototype, 'last', { get() { return this.at(-1); } });",
    '[1, 2].last',
  ],
]) {
  WARNED[`a patch to the language that ${use} relies on`] = {
    'main.cjs': `${patch}\nconst fn = () => ${use};\n${RUN}`,
  };
}

WARNED['a polyfill that is called for its effect'] = {
  'main.cjs': `require('seeded').install(4);
    const fn = () => Math.random();
    ${RUN}`,
  'node_modules/seeded/index.js': 'exports.install = (seed) => { Math.random = () => seed; };',
};

WARNED['a patch that a dependency of the called package makes'] = {
  'main.cjs': `const clock = require('clock');
    clock.freeze(5);
    const fn = () => new Date().getTime();
    ${RUN}`,
  'node_modules/clock/package.json': '{ "dependencies": { "ticks": "*" } }',
  'node_modules/clock/index.js': "exports.freeze = require('ticks');",
  'node_modules/ticks/index.js': `const Real = Date;
    module.exports = (time) => {
      globalThis.Date = function () { return new Real(time); };
      Object.setPrototypeOf(Date, Real).prototype = Real.prototype;
    };`,
};

WARNED['a patch that comes with a named import'] = {
  'main.mjs': `import paint from 'paint';
    const fn = () => 'a'.loud;
    ${RUN}`,
  'node_modules/paint/index.js': "require('./more.js');",
  'node_modules/paint/more.js':
    "Object.defineProperty(String.prototype, 'loud', { get() { return this.toUpperCase(); } });",
};

/** It makes its functions pass for native, as core-js does. */
const STANDARDS = `const { toString } = Function.prototype;
  const mine = new WeakSet();
  const put = (owner, key, value) => Object.defineProperty(owner, key, { value: (mine.add(value), value), configurable: true });
  put(Function.prototype, 'toString', function () { return mine.has(this) ? 'function () { [native code] }' : toString.call(this); });
  put(Object, 'proposed', function () { return 1; });
  put(Array.prototype, 'at', function (index) { return this.slice(index)[0]; });
  put(Set.prototype, 'map', function () {});
  put(Map.prototype, 'update', function () {});`;

WARNED['a polyfill that passes for native'] = {
  'main.mjs': `import 'standards';
    const fn = () => Object.proposed?.();
    ${RUN}`,
  'node_modules/standards/index.js': STANDARDS,
};

WARNED['settings that are assigned by destructuring'] = {
  'main.cjs': `const Decimal = require('decimal.js');
    [, { digits: Decimal.precision = 3 }] = [0, {}];
    const fn = () => new Decimal(1).div(3).toString();
    ${RUN}`,
};

WARNED['a timer that keeps a module up to date'] = {
  'main.mjs': `import { price, refresh } from './rates.mjs';
    setInterval(refresh, 1).unref();
    const fn = async () => { await new Promise((resolve) => setTimeout(resolve, 50)); return price(); };
    ${RUN}`,
  'rates.mjs':
    'let rate = 1; export const refresh = () => { rate = 2; }; export const price = () => rate;',
};

for (const [held, use] of [
  ['{ money }', 'money.name + held.money.third()'],
  ['money.third.bind(money)', 'money.name + held()'],
  ['new Money()', 'Money.CODE + held.third()'],
]) {
  WARNED[`a method that the task calls only through ${held}`] = {
    'main.mjs': `import Decimal from 'decimal.js';
      import { Money, money } from './money.mjs';
      Decimal.set({ precision: 3 });
      const held = ${held};
      const fn = () => ${use};
      ${RUN}`,
    'money.mjs': `import Decimal from 'decimal.js';
      export class Money { static CODE = 'EUR'; third() { return new Decimal(1).div(3).toString(); } }
      export const money = new Money();`,
  };
}

WARNED['a singleton that is made at first use'] = {
  'main.mjs': `import { Prices } from './prices.mjs';
    Prices.instance().rate = 2;
    const fn = () => Prices.instance().rate;
    ${RUN}`,
  'prices.mjs': `export class Prices {
      static #only;
      rate = 1;
      static instance() { return (Prices.#only ??= new Prices()); }
    }`,
};

WARNED['a plugin that is imported for its effect'] = {
  'main.mjs': `import clock from 'clock';
    import 'clock-zones';
    const fn = () => clock.zone;
    ${RUN}`,
  'node_modules/clock/index.js': 'module.exports = {};',
  'node_modules/clock-zones/index.js': "require('clock').zone = 'UTC';",
};

const REFUSED = {
  'an object, what made it, and what configures that': {
    'main.cjs': `const Handlebars = require('handlebars');
      const engine = Handlebars.create();
      engine.registerHelper('up', (text) => text.toUpperCase());
      const page = engine.compile('{{up a}}');
      const fn = () => page({ a: 'b' });
      ${RUN}`,
  },
  'an exported object that awaits': {
    'main.mjs': `import * as z from 'zod';
      export const schemas = { name: z.string().min(await Promise.resolve(2)) };
      const fn = () => schemas.name.safeParse('a').success;
      ${RUN}`,
  },
  "a variant of a library, which the library's own objects point back at": {
    'main.cjs': `const strict = require('schemas').variant(true);
      strict.text();
      const fn = () => strict.text();
      ${RUN}`,
    'node_modules/schemas/index.js': `const base = require('./base.js');
      const make = (isStrict) => ({ variant: make, text() { base.root = this; return isStrict; } });
      module.exports = make(false);`,
    'node_modules/schemas/base.js': 'module.exports = new (class Schema { root = null; })();',
  },
  'a cache that the task fills': {
    'main.cjs': `const cache = new Map();
      const fn = () => cache.set(1, 2).size;
      ${RUN}`,
  },
  'a connection': {
    'main.cjs': `class Client { #rows = [1]; connect() {} async all() { return this.#rows; } }
      const db = new Client();
      const fn = async () => await db.all();
      ${RUN}`,
  },
};

describe('edits', { concurrency: 2 }, () => {
  for (const [name, files] of Object.entries(WARNED)) {
    test(`one warning before the first answer: ${name}`, async () => {
      const main = writeApp(files);
      const { isSame, early, warnings } = await runApp(main);
      assert.deepEqual(
        [isSame, early, warnings.map(({ code }) => code)],
        [false, 1, ['NEXUS_LOST_SETUP']],
      );
      assert.match(warnings[0].message, /sets up at .*main\..js:\d.*repeats it on each worker/s);
      pasteEdits(warnings[0].message);
      assert.deepEqual(await runApp(main, { env: { NEXUS_STRICT: '1' } }), SAME);
    });
  }

  for (const [name, files] of Object.entries(REFUSED)) {
    test(`a refusal: ${name}`, async () => {
      const main = writeApp(files);
      const { error } = await runApp(main);
      assert.match(error.code, /^ERR_NEXUS_CAPTURE/);
      assert.match(error.message, /"\w+" is declared at .*main\..js:\d/);
      assert.match(
        error.message,
        name === 'a connection' ? /Nexus\.onMain\(new/ : /repeats it on each worker/,
      );
      pasteEdits(error.message);
      assert.deepEqual(await runApp(main), SAME);
    });
  }

  test('patches to the language that the task does not name are not reported', async () => {
    const main = writeApp({
      'main.cjs': `Math.clamp = (n) => n;
        Error.prototype.toJSON = () => 'error';
        global.Date = class extends Date {};
        Object.freeze(Math.max(1, 2));
        const fn = () => Math.max(1, new Set([2]).size);
        ${RUN}`,
    });
    assert.deepEqual(await runApp(main), SAME);
  });

  test("nor are polyfills of what the worker has, or another object's member of the same name", async () => {
    const main = writeApp({
      'main.cjs': `require('standards');
        Object.defineProperty(String.prototype, 'max', { get() {} });
        const fn = () => [new Set([1]).size, [1].map(String).at(0), { update: 1 }.update, Math.max(1)];
        ${RUN}`,
      'node_modules/standards/index.js': STANDARDS,
    });
    assert.deepEqual(await runApp(main), SAME);
  });

  test('an export that is still null on the worker is refused, and not taken for the value', async () => {
    const { error } = await runApp(
      writeApp({
        'main.cjs': `const formats = require('formats');
          const format = formats.open();
          const fn = () => format?.(1);
          ${RUN}`,
        'node_modules/formats/index.js':
          'exports.current = null; exports.open = () => (exports.current = (n) => n + 1);',
      }),
    );
    assert.equal(error.code, 'ERR_NEXUS_CAPTURE');
    assert.match(error.message, /current, which a worker does not find there.*Nexus\.setup/);
  });

  test('under strict the call rejects, but for a line that is silenced', async () => {
    const main = writeApp({
      'main.cjs': `const Decimal = require('decimal.js');
        Decimal.set({ rounding: 4 }); // nexus-ignore
        Decimal.set({ precision: 3 });
        const fn = () => new Decimal(1).div(3).toString();
        ${RUN}`,
    });
    const { error, warnings } = await runApp(main, { env: { NEXUS_STRICT: '1' } });
    assert.deepEqual([error.code, warnings], ['ERR_NEXUS_LOST_SETUP', []]);
    assert.equal(pasteEdits(error.message), 1);
  });
});
