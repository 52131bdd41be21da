'use strict';

// Set-up that a worker would miss is still found once a compiler or a bundler has rewritten it.

const assert = require('node:assert/strict');
const path = require('node:path');
const { describe, test } = require('node:test');
const { pathToFileURL } = require('node:url');
const esbuild = require('esbuild');
const { SAME, runApp, writeApp } = require('../setup/app.js');
const { COMPILERS } = require('./compilers.js');

const COMPARE = 'compare(Nexus.task(fn), fn);';
const HEAD = "import Nexus from 'nexus-parallel'; import compare from './compare.cjs';";

/** Packages that file what they know under a class, as class-transformer and reflect-metadata do. */
const PACKAGES = {
  'node_modules/serial/index.js': `const hidden = new Map();
    exports.Hidden = () => (target, key) => void hidden.set(target.constructor, key);
    exports.keysOf = (value) => Object.keys(value).filter((key) => key !== hidden.get(value.constructor));`,
  'node_modules/injector/index.js': 'exports.Service = () => () => {};',
  'node_modules/metadata/index.js': `const known = new Map();
    Reflect.defineMetadata = (key, value, target) => known.set(target, value);
    Reflect.getMetadata = (key, target) => known.get(target);`,
};

/** Bundles an app whose first file is its entry, and runs it. */
function runBundle(files, { format = 'cjs', ...options } = {}) {
  const entry = writeApp({ ...files, ...PACKAGES });
  const outfile = path.join(path.dirname(entry), format === 'esm' ? 'out.mjs' : 'out.cjs');
  esbuild.buildSync({
    entryPoints: [entry],
    outfile,
    format,
    bundle: true,
    platform: 'node',
    packages: 'external',
    external: ['./compare.cjs'],
    tsconfigRaw: { compilerOptions: { experimentalDecorators: true } },
    ...options,
  });
  return runApp(outfile, { env: { NEXUS_THREADS: '1' } });
}

function assertWarned({ isSame, early, warnings }, pattern) {
  assert.deepEqual(
    [isSame, early, warnings.map(({ code }) => code)],
    [false, 1, ['NEXUS_LOST_SETUP']],
  );
  assert.match(warnings[0].message, pattern);
}

describe('lost set-up in a bundle', { concurrency: 2 }, () => {
  const SOURCES = {
    'app.mjs': `${HEAD} import Decimal from 'decimal.js';
      Decimal.set({ precision: 5 });
      const fn = () => new Decimal(1).div(3).toString();
      ${COMPARE}`,
    // esbuild wraps a CommonJS module in a function.
    'app.cjs': `const Nexus = require('nexus-parallel'); const compare = require('./compare.cjs');
      const Decimal = require('decimal.js');
      require('./config.cjs');
      const fn = () => new Decimal(1).div(3).toString();
      ${COMPARE}`,
  };
  // Only the walk of start-up code finds a call whose name is computed.
  const config = "require('decimal.js')['se' + 't']({ precision: 5 }); exports.isSet = true;";
  for (const [name, minify] of [
    ['app.mjs', true],
    ['app.cjs', true],
    ['app.cjs', false],
  ]) {
    test(`of ${name}${minify ? ', minified' : ''}`, async () => {
      const result = await runBundle({ [name]: SOURCES[name], 'config.cjs': config }, { minify });
      assertWarned(result, /setup\(\(\) => .*precision: ?5/);
    });
  }

  test('a refusal of a bundled package says to keep it external', async () => {
    const entry = `${HEAD} import { tally } from './node_modules/tally/index.js';
      const fn = () => tally.read();
      ${COMPARE}`;
    const { error } = await runBundle({
      'app.mjs': entry,
      'node_modules/tally/index.js':
        'export const tally = new (class { #count = 0; read() { return this.#count; } })();',
    });
    assert.match(error.message, /keep that package external/);
  });
});

describe('an app that is compiled file by file', { concurrency: 2 }, () => {
  const MODULES = {
    index:
      "export * from './orders'; export * from './rates'; import * as db from './db'; export { db };",
    db: 'let client; export function connect() { client = {}; } export const query = () => client;',
    orders: `import * as db from './db';
      class Orders { list() { return db.query(); } total(n) { return n; } }
      export const orders = new Orders();`,
    tax: 'class Tax { #rate = 19; rate() { return this.#rate; } } export default new Tax();',
    days: `import dayjs from 'dayjs'; import utc from 'dayjs/plugin/utc.js';
      dayjs.extend(utc);
      export default dayjs;`,
    kinds: `export const TAG = Symbol('tag');
      export class Status { static OPEN = new Status(); static PAID = new Status(); }
      export const find = () => [Status.PAID, { [TAG]: 1 }];`,
    schemas: "import * as z from 'zod'; export default { name: z.string().min(2) };",
    storage:
      "import { AsyncLocalStorage } from 'node:async_hooks'; export default new AsyncLocalStorage();",
    config: 'export default { vat: 1 }; export const fees = new Map();',
    quote: `import catalog from './catalog'; import config, { fees } from './config'; import storage from './storage';
      export const quote = () => [catalog.count(), config.vat, fees.size, storage.getStore()];`,
    catalog: 'export default new (class { rows = []; count() { return this.rows.length; } })();',
    rates: `export const rates = new Map(), SECRET = Math.random();
      export let fee = 1;
      export function setRate(rate) { rates.set('a', rate); }
      export function setFee(given) { fee = given; }
      export const price = () => [rates.get('a'), fee], sign = () => SECRET;`,
  };

  function run(compiler, entry) {
    const sources = Object.entries({ app: `${HEAD} ${entry} ${COMPARE}`, ...MODULES });
    const files = sources.map(([name, text]) =>
      compiler === 'tsx' ? [`${name}.ts`, text] : [`${name}.js`, COMPILERS[compiler](text)],
    );
    const flags =
      compiler === 'tsx' ? ['--import', pathToFileURL(require.resolve('tsx')).href] : [];
    return runApp(writeApp(Object.fromEntries(files)), { flags, env: { NEXUS_THREADS: '1' } });
  }

  for (const compiler of [...Object.keys(COMPILERS), 'tsx']) {
    test(`${compiler}: services and a package that a module configures need no edit`, async () => {
      const entry = `import { db, orders } from './index'; import tax from './tax'; import dayjs from './days';
        db.connect();
        const fn = () => [orders.total(1), tax.rate(), dayjs.utc(0).format()];`;
      assert.deepEqual(await run(compiler, entry), SAME);
    });

    test(`${compiler}: nor does a service with private fields that data holds`, async () => {
      const entry =
        "import tax from './tax'; const parts = [{ tax }], fn = () => parts[0].tax.rate();";
      assert.deepEqual(await run(compiler, entry), SAME);
    });

    test(`${compiler}: symbols, constants, schemas and import() are what they are inline`, async () => {
      const entry = `import { Status, TAG, find } from './kinds'; import schemas from './schemas';
        const wanted = [Status.PAID, TAG];
        const fn = async () => [
          find()[0] === wanted[0],
          find()[1][wanted[1]],
          schemas.name.safeParse('a').success,
          (await import('dayjs')).default(0).valueOf(),
          typeof (await import('./db${compiler === 'tsx' ? '' : '.js'}')).default,
        ];`;
      assert.deepEqual(await run(compiler, entry), SAME);
    });

    test(`${compiler}: a set-up changes the modules themselves, and they see the context`, async () => {
      const entry = `import catalog from './catalog'; import config, { fees } from './config';
        import { quote } from './quote'; import storage from './storage';
        const tables = [fees];
        Nexus.configure({ context: [storage] });
        Nexus.setup(() => { catalog.rows.push(1); config.vat = 2; tables[0].set('a', 1); });
        storage.enterWith('request');
        const fn = () => quote();`;
      assert.deepEqual(await run(compiler, entry), SAME);
    });

    test(`${compiler}: exported variables that differ are reported`, async () => {
      const head = "import { price, setFee, setRate, sign } from './index';";
      assertWarned(await run(compiler, `${head} setRate(2); const fn = () => price();`), /setRate/);
      const { warnings } = await run(
        compiler,
        `${head} process.on('fee', setFee).emit('fee', 2); const fn = () => [price(), sign()];`,
      );
      const named = [...warnings[0].message.matchAll(/"(\w+)", declared at/g)];
      assert.deepEqual([...new Set(named.map(([, name]) => name))].sort(), ['SECRET', 'fee']);
    });
  }

  test('a default export that can be copied is, with what the app has put in it', async () => {
    const entry =
      "import catalog from './catalog'; catalog.rows.push(1); const fn = () => catalog.count();";
    assert.deepEqual(await run('tsx', entry), SAME);
  });
});

describe('a decorated class that is copied', { concurrency: 2 }, () => {
  const app = (rest) => ({
    'app.ts': `${HEAD} import { Hidden, keysOf } from 'serial'; import { Service } from 'injector';
      ${rest}
      ${COMPARE}`,
  });
  const USER = "class User { name = 'Ann'; @Hidden() password = 'secret'; }";
  const USE = 'const fn = () => keysOf(new User());';
  const LACKS = /copy of the class "\w+", declared at .* lacks the class's decorators/;

  test('is warned of, from TypeScript', async () => {
    const ts = require('typescript');
    const compilerOptions = {
      module: 'commonjs',
      target: 'es2022',
      experimentalDecorators: true,
      emitDecoratorMetadata: true,
    };
    const { outputText } = ts.transpileModule(app(`${USER}\n${USE}`)['app.ts'], {
      compilerOptions,
    });
    assertWarned(await runApp(writeApp({ 'app.cjs': outputText, ...PACKAGES })), LACKS);
  });

  test("is warned of in a minified bundle, also through a decorator of the app's", async () => {
    const own = 'const Secret = () => (target, key) => { Hidden()(target, key); };';
    const files = app(`${own} ${USER.replace('Hidden', 'Secret')} ${USE}`);
    assertWarned(await runBundle(files, { format: 'esm', minify: true }), LACKS);
  });

  test('needs no word inside a set-up, or if the task has no use for its decorators', async () => {
    const files = app(`const User = Nexus.setup(() => { ${USER} return User; });
      @Service() class Tax { rate = 19; }
      const fn = () => [keysOf(new User()), new Tax().rate];`);
    assert.deepEqual(await runBundle(files, { minify: true }), SAME);
  });

  test('metadata that is defined by hand is warned of, and the edit mends it', async () => {
    const files = (define) =>
      app(`Nexus.setup(() => void require('metadata'));
        class Plan {}
        ${define}
        const fn = () => Reflect.getMetadata('rate', Plan);`);
    const define = "Reflect.defineMetadata('rate', 7, Plan)";
    assertWarned(await runBundle(files(`${define};`)), /setup\(\(\) => Reflect\.defineMetadata/);
    assert.deepEqual(await runBundle(files(`Nexus.setup(() => void ${define});`)), SAME);
  });
});
