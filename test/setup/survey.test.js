'use strict';

// Which statements count as lost set-up.

const { test } = require('node:test');
const { assertFinds } = require('./finds.js');

test('effects on a package, on its other files and on what they give', () =>
  assertFinds(['dayjs'], {
    'main.cjs': `const dayjs = require('dayjs');
      const Decimal = require('decimal.js');
      const { weekdays } = require('dayjs/locale/de');
      dayjs.extend(require('dayjs/plugin/utc')); // lost
      require('dayjs').locale('de'); // lost
      weekdays[0] = 'So'; // lost
      delete dayjs.en.ordinal; // lost
      Object.assign(dayjs.Ls.en, {}); // lost
      process.env.UTC && dayjs?.tz.setDefault('UTC'); // lost
      if (process.env.LOCALE) require(\`dayjs/locale/\${process.env.LOCALE}\`); // lost
      const data = dayjs.localeData();
      data.weekStart = 1; // lost
      const configured = dayjs.updateLocale('en', {}); // lost
      require('handlebars')({ dayjs }); // lost
      Decimal.set({ precision: 5 });
      const today = dayjs().format();
      console.log(dayjs, today);
      dayjs.locale('fr'); // nexus-ignore
      // nexus-ignore: the task passes its own
      dayjs.locale('es');
      Nexus.setup(() => dayjs.locale('it'));
      {
        const dayjs = { locale() {} };
        dayjs.locale('de');
      }`,
  }));

test('start-up code counts wherever it is, and code for each request does not', () =>
  assertFinds(['marked'], {
    'main.mjs': `import express from 'express';
      import { marked } from 'marked';
      import './bare.mjs';
      import { App, configure, handle } from './boot.mjs';
      const app = express();
      app.locals.marked = marked;
      app.use((req, res, next) => { marked.use({}); next(); });
      app.get('/', handle, async () => { marked.use({}); });
      setInterval(() => { marked.use({}); }, 1000);
      function never() { marked.use({}); }
      configure({ parser: marked });
      await new App().start();
      (async () => {
        await marked.use({}); // lost
      })();
      import('marked').then((found) => {
        found.setOptions({}); // lost
      });
      app.listen(0, () => {
        marked.defaults.breaks = true; // lost
      });`,
    'bare.mjs': "import { use } from 'marked';\nuse({}); // lost",
    'boot.mjs': `import * as all from 'marked';
      export function configure({ parser }) {
        parser.use({}); // lost
      }
      export function handle() { all.use({}); }
      export class App {
        start() { this.#prepare(); }
        #prepare() {
          all.marked.use({}); // lost
        }
      }`,
  }));

test('so does what start-up reaches in ways that cannot be followed, and a call that is kept', () =>
  assertFinds(['decimal.js'], {
    'main.cjs': `const Decimal = require('decimal.js');
      const Money = Decimal.set({ precision: 5 }); // lost
      const Other = Decimal.clone({ precision: 5 });
      function money() {
        Decimal.rounding = 2; // lost
      }
      for (const step of [money]) step();
      function forRequest(digits) { Decimal.set({ precision: digits }); }
      exports.handle = (req, res) => [1].forEach(() => forRequest(req.digits));
      function marked() { Decimal.set({ precision: 9 }); }
      Nexus.setup(() => marked());
      const prepare = async () => Decimal.random(); // lost
      Promise.all([prepare()]);
      new (class {
        constructor() {
          this.numbers = Decimal;
          this.numbers.random(); // lost
        }
      })();`,
  }));

test('a loop stands for each element of its list', () =>
  assertFinds(['decimal.js', './rules.cjs count'], {
    'main.cjs': `const Decimal = require('decimal.js');
      const dayjs = require('dayjs');
      const rules = require('./rules.cjs');
      const libraries = [dayjs, Decimal];
      for (const library of libraries)
        library.precision = 3; // lost
      for (const library of [dayjs]) library.precision = 3;
      libraries.forEach((library) => {
        library.rounding = 1; // lost
      });
      for (const [name, library] of Object.entries({ dayjs, Decimal }))
        for (const digits of [1, 2])
          library.tune(name, digits); // lost
      for (const { module } of [{ module: dayjs }, { module: rules }])
        module.init(5); // lost
      for (const rule of Object.values(rules.table))
        rule.isOn = false; // lost
      for (const rule of rules.list)
        rule.isOn = false; // lost
      for (const each of Object.values(require('./routes.cjs'))) each(dayjs);
      for (const digit of Decimal.random().toString().split('')) digit.padEnd(2);`,
    'rules.cjs': `const [table, list] = [{ a: {}, b: {} }, JSON.parse('[]')];
      let limit;
      module.exports = { table, list, init(n) { limit = n; }, count: () => [table, list, limit] };`,
    'routes.cjs': 'exports.one = (app) => { app.one = 1; }; exports.two = () => {};',
  }));

test('a callback from a package, a kept assignment, and what a constructor is given', () =>
  assertFinds(['dayjs', './rates.cjs price'], {
    'main.cjs': `const dayjs = require('dayjs');
      const rates = require('./rates.cjs');
      const { options, unused } = rates;
      [require('dayjs/plugin/utc')].forEach(dayjs.extend); // lost
      const days = [1].map(dayjs.unix);
      const merged = Object.assign(options, { vat: 2 }); // lost
      const copy = Object.assign({}, options, days, merged);
      class Server {
        constructor({ options }, other) { this.options = options; this.other = other; }
        start() {
          this.options.vat = 3; // lost
          this.other.vat = 3;
        }
      }
      new Server({ options }, unused).start();`,
    'rates.cjs':
      'const options = {}; module.exports = { options, unused: {}, price: () => options.vat };',
  }));

test("a service's state counts, in fields or in a closure, if the task reads it", () =>
  assertFinds(
    ['./all.cjs catalog count', './all.cjs store count', './all.cjs size', './all.cjs t'],
    {
      'main.cjs': `const { catalog, create, fill, i18n, store } = require('./all.cjs');
      const loaded = catalog.load(); // lost
      catalog.limit = 5; // lost
      catalog.rows.push(1); // lost
      catalog.rate = 2; // lost
      catalog.options.isOn = true; // lost
      catalog.alias.push(1); // lost
      catalog.constructor.prototype.count = () => 0; // lost
      const found = catalog.find(1);
      catalog.connect();
      catalog.client = null;
      catalog.queries.set('a', 1); // lost
      const user = catalog.userById(1);
      store.fill(); // lost
      store.reset(); // lost
      store.describe();
      fill(); // lost
      create().fill();
      const translate = i18n.init({}); // lost`,
      'all.cjs': `const options = {};
      class Catalog {
        rows = [];
        queries = new Map();
        options = options;
        #rate;
        constructor() { this.client = null; this.alias = this.rows; }
        set rate(rate) { this.#rate = rate; }
        connect() { this.client = {}; }
        load() { this.rows = [1]; return 1; }
        userById(id) { this.rows = [id]; }
        find(id) { this.queries.set(id, 1); return id; }
        count() { return [this.rows.length, this.limit, this.#rate, options.isOn]; }
      }
      function create() {
        let rows = [];
        const clear = () => { rows = []; };
        return {
          fill() { rows.push(1); },
          reset() { clear(); },
          describe() { let n = 0; rows.forEach(() => { n++; }); },
          count: () => rows.length,
        };
      }
      const { fill, count: size } = create();
      const i18n = require('i18n').createInstance();
      module.exports = { catalog: new Catalog(), store: create(), create, fill, size, i18n, t: () => i18n.t() };`,
    },
  ));

test('a timer counts if it changes what the task only reads', () =>
  assertFinds(['./rates.cjs price'], {
    'main.cjs': `const rates = require('./rates.cjs');
      setInterval(rates.refresh, 1000).unref(); // lost
      require('cron').schedule('0 * * * *', async () => rates.add(await fetch('')), {}); // lost
      setInterval(() => { rates.prune(); rates.count(); }, 1000);
      exports.handle = (req) => setInterval(rates.refresh, 1000);`,
    'rates.cjs': `let [rate, ticks] = [1, 0];
      const [fees, cache] = [[], new Map()];
      exports.refresh = () => { rate = 2; };
      exports.add = (fee) => fees.push(fee);
      exports.prune = () => cache.clear();
      exports.count = () => ticks++;
      exports.price = (n) => cache.set(n, n * rate + fees[0]);`,
  }));

test('services that are built on each other, and recursion, do not make the search explode', () => {
  const services = Array.from({ length: 60 }, (_, index) => {
    const given = [1, 2, 3, 4].map((back) => (index < back ? 'dayjs' : `s${index - back}`));
    return `const s${index} = ${index % 2 ? 'new Service' : 'make'}(${given});`;
  });
  return assertFinds(['dayjs'], {
    'main.cjs': `const dayjs = require('dayjs');
      class Service {}
      const make = (a, b, c, d) => ({ a, b, c, d });
      const tree = (n) => n && make(tree(n - 1), tree(n - 1), tree(n - 1), tree(n - 1));
      tree(3).a.b = 1;
      function boot() {
        ${services.join('\n')}
        s59.start(s58);
        s0.a.locale('de'); // lost
      }
      boot();`,
  });
});

test('a require under another name, and globals that a call defines', () =>
  assertFinds(['decimal.js', './show.mjs show'], {
    'main.mjs': `import { createRequire } from 'node:module';
      const load = createRequire(import.meta.url);
      load('decimal.js').set({ precision: 3 }); // lost
      load('dayjs').locale('de');
      Object.assign(globalThis, { LOCALE: 'de' }); // lost
      Object.defineProperty(global, 'CURRENCY', { value: 'EUR' }); // lost
      Object.assign(globalThis, { OTHER: 1 });
      Reflect.set(globalThis, 'OTHER', 2);`,
    'show.mjs': 'export const show = () => [LOCALE, globalThis.CURRENCY];',
  }));

test("in the app's modules, only what the task reaches counts", () =>
  assertFinds(['./index.cjs price'], {
    'main.cjs': `const { banner, price, stats } = require('./index.cjs');
      const config = require('./config.json');
      const { Decimal, load, logger, plugins, store } = require('./price.cjs');
      config.vat = 0.2; // lost
      plugins.push(() => {}); // lost
      const loaded = load(); // lost
      store.seed(); // lost
      store.describe();
      Decimal.set({}); // lost
      global.currency = 'EUR'; // lost
      global.other = 1;
      require('dayjs').locale('de');
      logger.info('started');
      stats.started = true;
      banner();
      const expected = price(1);`,
    'config.json': '{}',
    'index.cjs': `const dayjs = require('dayjs');
      const stats = {};
      module.exports = { price: require('./price.cjs').price, stats, banner: () => console.log(dayjs()) };`,
    'price.cjs': `const Decimal = require('decimal.js');
      const config = require('./config.json');
      const logger = require('./logger.cjs');
      const [plugins, cache] = [[], new Map()];
      const store = new (class { seed() { this.rows = []; } describe() { return this.rows; } })();
      let rate;
      Decimal.set({ precision: 9 });
      function load() { rate = 2; return rate; }
      function price(n) {
        cache.set(n, 1);
        logger.info(n);
        return new Decimal(n * rate * config.vat) + plugins + store.rows + currency;
      }
      module.exports = { Decimal, load, logger, plugins, price, store };`,
    'logger.cjs': 'module.exports = console;',
  }));

test('an object of its own, a check, and what the worker does too are not set-up', () =>
  assertFinds(['zod', 'minisearch', './dates.cjs'], {
    'main.cjs': `const z = require('zod');
      const MiniSearch = require('minisearch');
      const dayjs = require('dayjs');
      z.object({}).parse(process.env);
      const index = new MiniSearch({ fields: [] });
      index.addAll([]);
      dayjs.extend(require('dayjs/plugin/utc'));`,
    'dates.cjs':
      "const dayjs = require('dayjs');\ndayjs.extend(require('dayjs/plugin/utc'));\nexports.now = () => dayjs();",
  }));

test("nor are a new instance of the task's class, and data that a package has made", () =>
  assertFinds(['./invoice.cjs', 'lodash', 'yaml'], {
    'main.cjs': `const Invoice = require('./invoice.cjs');
      const _ = require('lodash');
      const sample = new Invoice(2);
      sample.add(1);
      Invoice.currency = 'EUR'; // lost
      const config = require('yaml').parse('a: 1');
      config.port = 80;
      const rows = _.times(3);
      rows.push(4);
      _.templateSettings.escape = /a/; // lost`,
    'invoice.cjs': `module.exports = class {
        constructor(n) { this.lines = []; this.add(n); }
        add(n) { this.lines.push(n); }
      };`,
  }));

test('nor is shutting down, or a plugin for an instance that the task does not use', () =>
  assertFinds(['./orders.cjs', 'forms'], {
    'main.cjs': `const orders = require('./orders.cjs');
      process.once('SIGTERM', () => { orders.drain(); });
      Promise.resolve().finally(() => orders.close());
      require('forms-dates')(new (require('forms'))());
      require('forms-dates')(orders.forms); // lost`,
    'orders.cjs': `const Forms = require('forms');
      module.exports = new (class { drain() { this.rows = []; } close() { this.rows = null; } })();
      module.exports.forms = new Forms();`,
    'node_modules/forms/index.js': '',
    'node_modules/forms-dates/index.js': '',
    'node_modules/forms-dates/package.json': '{ "peerDependencies": { "forms": "*" } }',
  }));

test('circles, files that cannot be read, and a byte order mark do no harm', () =>
  assertFinds(['./a.cjs one'], {
    'main.cjs':
      "require('./a.cjs');\nrequire('./missing.cjs');\nrequire('./broken.cjs');\nrequire('./windows.cjs');",
    'a.cjs':
      "var x = y.a, y = x.b; const b = require('./b.cjs'); exports.one = b.two.three; exports.four = x; function f() { f(); } f();",
    'b.cjs':
      "const a = require('./a.cjs'); exports.two = { three: () => [a.one, a.four, require('dayjs')] };",
    'broken.cjs': 'const = ;',
    'windows.cjs':
      "\ufeff#!/usr/bin/env node\r\nconst dayjs = require('dayjs');\r\ndayjs.locale('de'); // lost",
  }));

test("a NestJS app's start-up is no set-up of a task that throws its exceptions", () =>
  assertFinds(['@nestjs/common NotFoundException', 'dayjs'], {
    'main.cjs': `const { NestFactory } = require('@nestjs/core');
      async function bootstrap() {
        const app = await NestFactory.create(class {});
        app.enableShutdownHooks();
        require('dayjs').locale('de'); // lost
        await app.listen(3000);
      }
      bootstrap();`,
    'node_modules/@nestjs/common/index.js': '',
    'node_modules/@nestjs/core/index.js': '',
    'node_modules/@nestjs/core/package.json': '{ "peerDependencies": { "@nestjs/common": "*" } }',
  }));
