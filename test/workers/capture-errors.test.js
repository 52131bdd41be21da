'use strict';

// Whatever would behave differently on a worker is an error that names the variable.

const assert = require('node:assert/strict');
const { AsyncResource } = require('node:async_hooks');
const net = require('node:net');
const path = require('node:path');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');
const express = require('express');
const Nexus = require('nexus-parallel');
const { ROOT, output } = require('../support/child.js');
const { listen } = require('../support/http.js');
const { scratchFolder } = require('../support/scratch.js');

Nexus.configure({ threads: 1 });

const refused = (fn, message) =>
  assert.rejects(Nexus.run(fn), { code: 'ERR_NEXUS_CAPTURE', message });
const changed = (fn, name) =>
  assert.rejects(Nexus.run(fn), {
    code: 'ERR_NEXUS_CAPTURE_CHANGED',
    message: new RegExp(`changed "${name}".*Nexus\\.atomic`),
  });

test('assigning to a captured variable', async () => {
  let total = 0;
  const bump = () => total++;
  for (const fn of [() => (total += 1), () => ([total] = [1]), () => bump()]) {
    await refused(fn, /assigns to "total".*Nexus\.atomic/);
  }
  assert.equal(total, 0);
});

for (const size of [1, 20_000]) {
  test(`changing captured data of ${size} items`, async () => {
    const numbers = Array.from({ length: size }, (_, index) => index);
    const results = [...numbers];
    const seen = new Set(numbers);
    const state = { byId: new Map(numbers.map((id) => [id, { hits: 0 }])), at: new Date(0) };
    const bytes = Buffer.alloc(size);
    const append = (list) => list.push(1);
    await changed(() => results.push(1), 'results');
    await changed(() => append(results), 'results');
    await changed(() => seen.add('new').size, 'seen');
    await changed(() => state.byId.get(0).hits++, 'state');
    await changed(() => state.byId.clear(), 'state');
    await changed(() => state.at.setTime(1), 'state');
    await changed(() => delete state.at, 'state');
    await changed(async () => void (await bytes.fill(1)), 'bytes');
    assert.equal(await Nexus.run(() => [...results].sort().length + seen.size), size * 2);
  });
}

test('changing a static member', async () => {
  class Counter {
    static made = 0;
    serial = Counter.made++;
  }
  await changed(() => new Counter().serial, 'Counter');
});

test('a change fails its own call, and the next call gets the data as captured', async () => {
  const [list, large] = [[1], new Uint8Array(100_000)];
  const task = Nexus.task((write) => (write ? list.push(++large[0]) : [list.length, large[0]]));
  for (let round = 0; round < 3; round++) {
    await assert.rejects(task(true), { code: 'ERR_NEXUS_CAPTURE_CHANGED' });
    assert.deepEqual(await task(false), [1, 0]);
  }
});

test('shared memory and atomics may be changed', async () => {
  const cells = new Int32Array(new SharedArrayBuffer(8), 4);
  const hits = Nexus.atomic(10);
  await Promise.all(
    [1, 2].map((n) =>
      Nexus.run((other) => Atomics.add(cells, 0, n) + hits.add(n) + other.add(), hits),
    ),
  );
  assert.deepEqual([cells[0], hits.value], [3, 15]);
  assert.deepEqual(
    [hits.compareExchange(15, 2 ** 40), hits.compareExchange(15, 0), hits.value],
    [15, 2 ** 40, 2 ** 40],
  );
  assert.throws(() => hits.value++, /use add/);
  assert.throws(() => hits.add(0.5), { status: 400 });
});

test('capturing what cannot cross', async (t) => {
  const socket = new net.Socket();
  const pool = { clients: [socket] };
  const cache = new WeakMap();
  const limiter = express.json();
  const resource = new AsyncResource('a');
  await refused(
    () => socket.readyState,
    /uses "socket"\. socket is an instance of Socket.*as an argument/,
  );
  await refused(() => pool.clients, /pool\.clients\[0\] is an instance of Socket/);
  await refused(() => cache, /cache is an instance of WeakMap/);
  await refused(() => limiter, /limiter is a .*function that body-parser made/);
  await refused(() => resource.asyncId(), /resource is an instance of AsyncResource/);

  const app = express().get('/', (req, res) =>
    Nexus.run(() => req.query.a).catch(({ message }) => res.send(message)),
  );
  assert.match(await (await fetch(await listen(t, app))).text(), /uses "req"/);
});

test('code that is tied to its surroundings', async () => {
  class Service {
    #secret = 1;
    arrow = () => this.constructor;
    reveal(other) {
      return other.#secret;
    }
  }
  await refused(new Service().arrow, /the `this` of the code around it/);
  await refused(Service.prototype.reveal, /private member #secret/);
  // biome-ignore lint/security/noGlobalEval: it is what is refused
  await refused(() => eval('1'), /`eval`/);
});

for (const [extension, main, helper] of [
  [
    'cjs',
    "exports.rate = 2; const helper = require('./helper.cjs'); const Nexus = require(NEXUS);",
    "const main = require('./main.cjs'); exports.use = () => main.rate;",
  ],
  [
    'mjs',
    "import * as helper from './helper.mjs'; import Nexus from NEXUS;\nexport const rate = 2;",
    "import { rate } from './main.mjs'; export const use = () => rate;",
  ],
]) {
  test(`a module that imports the ${extension} entry does not run it again`, async () => {
    const use =
      "console.log('ran'); Nexus.run(() => helper.use()).catch((error) => console.log(error.message));";
    const nexus = path.join(ROOT, 'lib/index.js');
    const specifier = extension === 'mjs' ? pathToFileURL(nexus) : nexus;
    const folder = scratchFolder({
      [`main.${extension}`]: main.replace('NEXUS', JSON.stringify(specifier)) + use,
      [`helper.${extension}`]: helper,
    });
    const printed = await output(process.execPath, [`main.${extension}`], { cwd: folder });
    assert.match(printed, /^ran\nA task needs .*main\..js, which is the app's entry file[^\n]*$/);
  });
}
