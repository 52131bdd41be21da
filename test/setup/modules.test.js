'use strict';

// Set-up and the app's own modules, which a worker loads too.

const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { SAME, runApp, writeApp } = require('./app.js');

const SERVICE = `
  const registry = new Map();
  const settings = { rate: 1 };
  class Tax { #rate = settings.rate; on(n) { return n * this.#rate; } }
  Nexus.setup(() => {
    registry.set('up', (text) => text.toUpperCase());
    settings.rate = 3;
    Decimal.set({ precision: Decimal.precision + 1 });
  });
  const tax = Nexus.setup(() => new Tax());
  const report = () => [registry.get('up')('a'), settings.rate, Decimal.precision, tax.on(2), tax instanceof Tax];`;

const APPS = {
  'a CommonJS module that calls setup runs it once on a worker': {
    'main.cjs': `const { report, tax } = require('./service.cjs');
      const fn = () => [report(), tax.on(1)];
      compare(Nexus.task(fn), fn);`,
    'service.cjs': `const Nexus = require('nexus-parallel'); const Decimal = require('decimal.js');
      ${SERVICE}
      Nexus.setup(() => { exports.extra = 5; });
      exports.tax = tax;
      exports.report = () => [report(), exports.extra];`,
  },
  'so does an ES module, also one that a set-up loads': {
    'main.mjs': `const service = await Nexus.setup(() => import('./service.mjs'));
      const fn = () => service.report();
      compare(Nexus.task(fn), fn);`,
    'service.mjs': `import Nexus from 'nexus-parallel'; import Decimal from 'decimal.js';
      ${SERVICE}
      export { report };`,
  },
  'and an offloaded one, which the main thread loads later': {
    'main.cjs': `const remote = Nexus.offload(require.resolve('./service.cjs'));
      Nexus.warm(remote).then(() => compare(remote.report, require('./service.cjs').report));`,
    'service.cjs': `const Nexus = require('nexus-parallel'); const Decimal = require('decimal.js');
      ${SERVICE}
      module.exports = { report };`,
  },
  'one function may make set-ups for the entry and for a module': {
    'main.cjs': `const { make } = require('./make.cjs');
      const first = make('main');
      const { name } = require('./other.cjs');
      const fn = () => [first.name, name()];
      compare(Nexus.task(fn), fn);`,
    'make.cjs':
      "const Nexus = require('nexus-parallel'); exports.make = (name) => Nexus.setup(() => ({ name }));",
    'other.cjs':
      "const made = require('./make.cjs').make('other'); exports.name = () => made.name;",
  },
  "a module's data that a set-up changes is the worker's own": {
    'main.cjs': `const { rates, price } = require('./rates.cjs');
      Nexus.setup(() => { rates.eur = 2; });
      Nexus.setup(() => { rates.eur *= 3; });
      const fn = () => [price(1), rates];
      compare(Nexus.task(fn), fn);`,
    'rates.cjs': 'exports.rates = { eur: 1 }; exports.price = (n) => n * exports.rates.eur;',
  },
  "a bare import of a package's file is repeated, and no other": {
    'main.mjs': `import 'dayjs/locale/de.js';
      import './once.cjs';
      import { month } from './dates.mjs';
      const fn = () => month(0);
      compare(Nexus.task(fn), fn);`,
    'dates.mjs':
      "import dayjs from 'dayjs'; export const month = (n) => dayjs(new Date(2024, n)).locale('de').format('MMMM');",
    'once.cjs': "if (!require('node:worker_threads').isMainThread) process.exit(1);",
  },
  'a module that configures a package and exports it again is loaded, unlike one that only passes it on':
    {
      'main.cjs': `const direct = require('dayjs');
      const { dayjs, Decimal } = require('./index.cjs');
      const fn = () => [dayjs.utc(0).format(), new Decimal(1).toString()];
      compare(Nexus.task(fn), fn);`,
      'index.cjs': `if (!require('node:worker_threads').isMainThread) process.exit(1);
      module.exports = { ...require('./dates.cjs'), Decimal: require('decimal.js') };`,
      'dates.cjs':
        "const dayjs = require('dayjs'); dayjs.extend(require('dayjs/plugin/utc')); module.exports = { dayjs };",
    },
  'a plugin that exports the package that it extends is loaded in its place': {
    'main.mjs': `async function start() {
        const { default: clock } = await import('clock-zones');
        const fn = () => clock.zone();
        compare(Nexus.task(fn), fn);
      }
      start();`,
    'node_modules/clock/index.js': 'module.exports = function clock() {};',
    'node_modules/clock-zones/index.js':
      "module.exports = Object.assign(require('clock'), { zone: () => 'UTC' });",
  },
  "a result or an error has its class, though only the task's module imports that": {
    'main.mjs': `import { find } from './store.mjs';
      const fn = () => find();
      compare(Nexus.task(fn), fn);`,
    'store.mjs': `import Decimal from 'decimal.js'; import { Missing } from './errors.mjs';
      class Row { describe() {} }
      export const find = () => [new Decimal(1), new Decimal(2), new Row(), new Missing('no')];`,
    'errors.mjs': 'export class Missing extends Error { status = 404; }',
  },
};

describe('apps', { concurrency: 2 }, () => {
  for (const [name, files] of Object.entries(APPS))
    test(name, async () => assert.deepEqual(await runApp(writeApp(files)), SAME));
});
