'use strict';

const assert = require('node:assert/strict');
const crypto = require('node:crypto');
const { join } = require('node:path');
const { test } = require('node:test');
const { inherits, promisify } = require('node:util');
const { isMainThread, threadId } = require('node:worker_threads');
const zlib = require('node:zlib');
const Nexus = require('nexus-parallel');
const { PNG } = require('pngjs');
const qrcode = require('qrcode');
const reports = require('../fixtures/modules/reports.js');
const { output, program } = require('../support/child.js');

Nexus.configure({ threads: 2 });

/** The oracle is the same function, called here. */
async function assertSameAsInline(fn, ...args) {
  assert.deepEqual(await Nexus.run(fn, ...args), await fn(...args));
}

test('data and helpers come along, cycles included', async () => {
  const table = new Map([['a', { weights: [1, 2], at: new Date(5), pattern: /x/g }]]);
  const isEven = (n) => n === 0 || isOdd(n - 1);
  function isOdd(n) {
    return n !== 0 && isEven(n - 1);
  }
  isOdd.label = 'odd';
  const scaler = (factor) => (n) => n * factor;
  const [twice, thrice] = [scaler(2), scaler(3)];
  const tools = {
    base: 10,
    add(n) {
      return this.base + n;
    },
    get next() {
      return this.base + 1;
    },
    async *[Symbol.asyncIterator]() {
      yield isOdd.label;
    },
  };
  await assertSameAsInline(async (n) => {
    const labels = [];
    for await (const label of tools) labels.push(label);
    return [
      table,
      table.get('a').pattern.test('x'),
      isEven(n),
      twice(n),
      thrice(n),
      tools.add(n),
      tools.next,
      labels,
      isOdd.name,
    ].slice(1);
  }, 7);
  await assertSameAsInline(() => 'café €');
});

test('classes come along, with parents, statics, private fields and later patches', async () => {
  const key = Symbol('key');
  let made = 0;
  class Shape {
    static serial = ++made;
    #sides;
    constructor(sides) {
      this.#sides = sides;
    }
    [key]() {
      return this.#sides;
    }
    grow() {
      return new Square();
    }
  }
  class Square extends Shape {
    constructor() {
      super(4);
    }
    describe() {
      return 'original';
    }
  }
  Square.prototype.describe = () => 'patched';
  function Animal(name) {
    this.name = name;
  }
  Animal.prototype.speak = function speak() {
    return `${this.name}!`;
  };
  function Dog(name) {
    Animal.call(this, name);
  }
  inherits(Dog, Animal);
  const rex = new Dog('Rex');
  await assertSameAsInline(() => {
    const square = new Shape(3).grow();
    return [
      square[key](),
      square instanceof Shape,
      square.describe(),
      Square.serial,
      rex.speak(),
      rex instanceof Animal,
    ];
  });
});

test('instances keep their class both ways, captured or not', async () => {
  class Point {
    constructor(x) {
      this.x = x;
    }
    moved() {
      return new this.constructor(this.x + 1);
    }
  }
  class Pixel extends Point {}
  const move = Nexus.task((point) => [point instanceof Point, point.moved()]);
  for (const Class of [Point, Point, Pixel, Point]) {
    assert.deepEqual(await move(new Class(1)), [true, new Class(2)]);
  }
  await assertSameAsInline((money) => [money.format(), money], new reports.Money(150));
});

test('built-ins, packages and the modules of the user are loaded again', async () => {
  const { createHash } = crypto;
  const { floor } = Math;
  const { create } = qrcode;
  const gzip = promisify(zlib.gzip);
  const addTen = ((a, b) => a + b).bind(null, 10);
  await assertSameAsInline(async () => [
    createHash('md5').update('a').digest('hex'),
    typeof crypto.createHmac,
    join('a', 'b'),
    floor(1.5),
    create('a').version,
    new PNG({ width: 2, height: 2 }).width,
    await gzip('a'),
    addTen(1),
    require('../fixtures/modules/reports.js').double(2),
    (await import('../fixtures/modules/shapes.mjs')).area(3),
    __filename,
  ]);
  assert.notEqual(await Nexus.run(() => reports.loadedOn.threadId), threadId);
  assert.deepEqual(await Nexus.run(() => [threadId > 0, isMainThread]), [true, false]);
  assert.equal(await Nexus.run(reports.double, 4), 8);
  assert.equal(await Nexus.run(Math.hypot, 3, 4), 5);
});

test('a global of the app, and a local that shadows a standard one, come along', async (t) => {
  globalThis.appSettings = { rate: 3 };
  t.after(() => delete globalThis.appSettings);
  const performance = { now: () => 'shadowed' };
  await assertSameAsInline(() => [appSettings.rate, performance.now(), typeof window]);
  await assert.rejects(
    Nexus.run(() => globalThis.appSettings),
    /reads globalThis\.appSettings/,
  );
});

test('a task captures at its first call, and run on each', async () => {
  let value = 'defined';
  const read = () => value;
  const task = Nexus.task(read);
  value = 'first';
  const calls = [task(), Nexus.run(read)];
  value = 'second';
  calls.push(task(), Nexus.run(read));
  assert.deepEqual(await Promise.all(calls), ['first', 'first', 'first', 'second']);
});

test('scope gives the variables explicitly', async () => {
  const rate = 2;
  const scaled = Nexus.task((n) => join(String(n * rate), 'x'), { scope: { rate: 5, join } });
  assert.equal(await scaled(2), join('10', 'x'));
  assert.equal(await Nexus.run(() => scaled(1)), join('5', 'x'));
  await assert.rejects(
    Nexus.task(() => rate, { scope: {} })(),
    /uses "rate"\. Add it to the task's scope/,
  );
});

test('the inspector is skipped where it can be, opens no port, and may be missing', async () => {
  const skipped = async (Nexus) => {
    const isLoaded = () => process.moduleLoadList.includes('NativeModule inspector');
    const parserAtFirst = Object.keys(require.cache).some((file) => file.includes('acorn'));
    await Nexus.run((n) => n + 1, 1);
    const loadedEarly = isLoaded();
    await Nexus.run(() => isLoaded.name);
    console.log([parserAtFirst, loadedEarly, isLoaded(), require('node:inspector').url()].join());
  };
  assert.equal(await output(process.execPath, program(skipped)), 'false,false,true,');

  const missing = async (Nexus) => {
    require('node:inspector').Session.prototype.connect = () => {
      throw new Error('Access denied');
    };
    const rate = 3;
    const helper = (n) => Math.abs(n * rate);
    console.log(await Nexus.task((n) => helper(n), { scope: { helper, rate } })(-2));
    await Nexus.run(() => rate).catch(({ message }) => console.log(message));
  };
  assert.match(
    await output(process.execPath, program(missing)),
    /^6\n.*inspector is not available.*scope/,
  );
});
