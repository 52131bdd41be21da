'use strict';

// A worker loads the app's modules again, so what they draw as they load has another value there.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { SAME, runApp, writeApp } = require('./app.js');

const RUN = 'compare(Nexus.task(fn), fn);';

test('a constant that differs is named, but not shown, and only if the task reads it', async () => {
  const { early, warnings } = await runApp(
    writeApp({
      'main.mjs': `import { sign } from './sign.mjs';\nconst fn = () => sign('a');\n${RUN}`,
      'sign.mjs': `import { BUILD, PORT } from './build.cjs';
          const SECRET = 'secret' + Math.random();
          const UNUSED = Math.random();
          export const sign = (text) => [text, SECRET, BUILD, PORT].join();
          export const other = () => UNUSED;`,
      'build.cjs':
        'exports.BUILD = process.hrtime.bigint();\nexports.PORT = Number(process.env.NO_PORT ?? 80);',
    }),
  );
  assert.deepEqual([early, warnings.map(({ code }) => code)], [1, ['NEXUS_CONSTANT_DIFFERS']]);
  const named = [...warnings[0].message.matchAll(/"(\w+)", declared at \S*\b(\w+\..js:\d)/g)];
  assert.deepEqual(named.map(([, name, place]) => `${name} ${place}`).sort(), [
    'BUILD build.cjs:1',
    'SECRET sign.mjs:2',
  ]);
  assert.doesNotMatch(warnings[0].message, /secret0/);
});

/** Each module exports `use`, which gives what it has drawn. The key is the name to be reported. */
const DRAWN = {
  pair: `const pair = crypto.generateKeyPairSync('ed25519');
    exports.use = () => crypto.sign(null, Buffer.from('a'), pair.privateKey);`,
  key: `const key = crypto.createSecretKey(crypto.randomBytes(16));
    exports.use = () => key.export();`,
  signer: `class Signer { #secret = crypto.randomUUID(); sign() { return this.#secret; } }
    const signer = new Signer();
    exports.use = () => signer.sign();`,
  ids: `const ids = new (require('ids'))(require('uuid').v4());
    exports.use = () => ids.encode();`,
  use: `const make = (secret) => () => secret;
    exports.use = make(\`\${Math.random()}\`);`,
  secret: `let secret = process.env.NO_SECRET;
    function init() { if (!secret) secret = crypto.randomUUID(); }
    init();
    exports.use = () => secret;`,
  config: `const load = () => ({ jwt: { secret: process.env.NO_SECRET ?? crypto.randomUUID() } });
    const config = load();
    exports.use = () => config.jwt.secret;`,
  'build.at': `const build = Object.fromEntries([['at', process.hrtime.bigint()]]);
    exports.use = () => build.at;`,
  Node: `class Node { static id = Math.random(); static tag() { return this.id; } }
    exports.use = () => Node.tag();`,
  seeds: `const seeds = new Map([['a', Array.from({ length: 3 }, () => Math.random())]]);
    exports.use = () => seeds.get('a');`,
};

/** These draw something as well, but give a task the same answer on any thread. */
const HARMLESS = [
  `const load = () => ({ port: 80, secret: crypto.randomUUID() });
    const config = load();
    exports.use = () => config.port;`,
  `class Signer { #secret = process.env.SECRET ?? crypto.randomUUID(); sign() { return this.#secret; } }
    const signer = new Signer();
    exports.use = () => signer.sign();`,
  `class Cache { swept = Date.now(); rows = new Map(); get(key) { return this.rows.set(key, 1).get(key); } }
    const cache = new Cache();
    exports.use = () => cache.get('a');`,
  `class Prices { id = crypto.randomUUID(); constructor() { this.node = Math.random(); } of(n) { return n * 2; } }
    const prices = new Prices();
    exports.use = () => prices.of(1);`,
  `let flushed = 0;
    flushed = performance.now();
    const seen = new Set(), id = Math.random();
    exports.use = () => seen.add(flushed).size;`,
  `const next = require('uuid').counter();
    exports.use = () => typeof next();`,
  `const lazy = { get id() { throw new Error('A getter ran'); }, salt: process.env.SECRET ?? Math.random() };
    exports.use = () => Object.keys(lazy);`,
];

function appOf(modules) {
  const files = modules.map((text, index) => [
    `m${index}.cjs`,
    `const crypto = require('node:crypto');\n${text}`,
  ]);
  return writeApp({
    'main.cjs': `const uses = [${files.map(([name]) => `require('./${name}').use`)}];
      const fn = () => uses.map((use) => use());
      const inline = fn();
      ${RUN}`,
    ...Object.fromEntries(files),
    'node_modules/ids/index.js':
      'module.exports = class { constructor(salt) { this.salt = [...salt]; } encode() { return this.salt; } };',
    'node_modules/uuid/index.js':
      'exports.v4 = () => String(Math.random()); exports.counter = (n = 0) => () => n++;',
  });
}

test('so is an object that is made from a random value, wherever it keeps that', async () => {
  const { early, warnings } = await runApp(appOf(Object.values(DRAWN)));
  assert.deepEqual([early, warnings.map(({ code }) => code)], [1, ['NEXUS_CONSTANT_DIFFERS']]);
  const named = [...warnings[0].message.matchAll(/"([\w.]+)", declared at/g)];
  assert.deepEqual(named.map(([, name]) => name).sort(), Object.keys(DRAWN).sort());
});

test('and a default export', async () => {
  const { warnings } = await runApp(
    writeApp({
      'main.mjs': `import { since } from './since.mjs';\nconst fn = () => since();\n${RUN}`,
      'since.mjs': "import start from './start.mjs'; export const since = () => start;",
      'start.mjs': 'export default process.hrtime.bigint();',
    }),
  );
  assert.match(warnings[0].message, /"default", declared at \S*start\.mjs:1/);
});

test('a draw that is not read or not taken, a cache and a counter are not reported', async () => {
  assert.deepEqual(await runApp(appOf(HARMLESS), { env: { SECRET: 'set' } }), SAME);
});

const RATES = `let rate = 1;
  const [fees, seen] = [[], new Map()];
  exports.setRate = (given) => { rate = given; };
  exports.addFee = (fee) => { fees.push(fee); };
  exports.price = () => seen.set(seen.size, 1) && fees.reduce((sum, fee) => fee(sum), rate);`;

test('a variable that the main thread has changed in a way that cannot be followed is named', async () => {
  const { isSame, early, warnings } = await runApp(
    writeApp({
      'main.cjs': `const rates = require('./rates.cjs');
        const events = new (require('node:events'))();
        events.on('rate', rates.setRate).on('fee', rates.addFee);
        events.emit('rate', 2);
        events.emit('fee', (sum) => sum + 1);
        const before = rates.price();
        const fn = () => rates.price();
        ${RUN}`,
      'rates.cjs': RATES,
    }),
  );
  assert.deepEqual([isSame, early, warnings[0].code], [false, 1, 'NEXUS_CONSTANT_DIFFERS']);
  const named = [...warnings[0].message.matchAll(/"(\w+)", declared at .*inside Nexus\.setup/g)];
  assert.deepEqual(named.map(([, name]) => name).sort(), ['fees', 'rate']);
});

test('it is not if a set-up or another task changed it, or if the statement is silenced', async () => {
  const programs = [
    'Nexus.setup(() => rates.setRate(Math.random()));',
    'await Nexus.run(() => rates.setRate(2));',
    'rates.setRate(2); // nexus-ignore',
  ];
  for (const program of programs) {
    const main = writeApp({
      'main.mjs': `import rates from './rates.cjs';
        ${program}
        const fn = () => typeof rates.price();
        ${RUN}`,
      'rates.cjs': RATES,
    });
    assert.deepEqual(await runApp(main, { env: { NEXUS_THREADS: '1' } }), SAME, program);
  }
});
