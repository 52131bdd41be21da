'use strict';

// Values of real packages, with no edit, and `configure({ types })` for the rest.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const axios = require('axios');
const { ObjectId } = require('bson');
const dayjs = require('dayjs');
const Decimal = require('decimal.js');
const express = require('express');
const { DateTime } = require('luxon');
const Nexus = require('nexus-parallel');
const z = require('zod');
const format = require('../../lib/remote/format.js');
const stored = require('../fixtures/remote/format-2.json');
const { listen } = require('../support/http.js');
const { scratchFolder } = require('../support/scratch.js');

Nexus.configure({ threads: 1 });

const failureOf = (promise) => promise.then(assert.fail, (error) => error);

async function assertSameAsInline(fn, ...args) {
  assert.deepEqual(await Nexus.run(fn, ...args), await fn(...args));
}

class Money {
  #cents;
  constructor(cents) {
    this.#cents = cents;
  }
  get cents() {
    return this.#cents;
  }
  plus(other) {
    return new Money(this.#cents + other.#cents);
  }
}
const MONEY = {
  name: 'Money',
  class: Money,
  encode: (money) => money.cents,
  decode: (cents) => new Money(cents),
};

function withTypes(t, types) {
  Nexus.configure({ types });
  t.after(() => Nexus.configure({ types: [] }));
}

test('Decimal, Day.js, Luxon and ObjectId cross both ways', async () => {
  const zoned = DateTime.fromMillis(0, { zone: 'Asia/Tokyo', locale: 'de' });
  await assertSameAsInline(
    (price, day, id) => [price.times(3), new Decimal(1), day.add(1, 'day'), id, id.getTimestamp()],
    new Decimal('0.1'),
    dayjs(0),
    new ObjectId(),
  );
  const [later, span] = await Nexus.run(
    (time) => [time.plus({ days: 1 }), time.diff(time.minus({ hours: 2 }))],
    zoned,
  );
  assert.deepEqual(
    [later.toFormat('DDDD ZZZZ'), span.as('hours')],
    [zoned.plus({ days: 1 }).toFormat('DDDD ZZZZ'), 2],
  );
});

test('Intl objects and text codecs are made again', async () => {
  const dates = [
    new Intl.DateTimeFormat('ja-JP', { year: 'numeric', month: 'long', day: 'numeric' }),
    new Intl.DateTimeFormat('en-US', {
      dateStyle: 'full',
      timeStyle: 'short',
      hour12: false,
      timeZone: 'Asia/Tokyo',
    }),
    new Intl.DateTimeFormat('de-DE', { hour: 'numeric', minute: 'numeric', month: 'numeric' }),
  ];
  const numbers = [{ notation: 'compact' }, { style: 'currency', currency: 'JPY' }].map(
    (options) => new Intl.NumberFormat('fr', options),
  );
  const collator = new Intl.Collator('sv', { numeric: true });
  const [encoder, decoder] = [new TextEncoder(), new TextDecoder('utf-16le', { fatal: true })];
  await assertSameAsInline(
    (rules, locale) => [
      dates.map((each) => each.format(1e12)),
      numbers.map((each) => each.format(12_345.6)),
      ['ä', 'z10', 'z9'].sort(collator.compare),
      [decoder.decode(encoder.encode('ab')), decoder.fatal, rules.select(2), locale.region],
    ],
    new Intl.PluralRules('en', { type: 'ordinal' }),
    new Intl.Locale('de-CH'),
  );
});

test('a ZodError is one, with its methods', async () => {
  const parse = (input) => z.object({ age: z.number() }).parse(input);
  const errors = [
    await failureOf(Nexus.run(parse, {})),
    z.object({ age: z.number() }).safeParse({}).error,
  ];
  const [remote, inline] = errors.map((error) => [
    error instanceof z.ZodError,
    error instanceof Error,
    error.name,
    error.message,
    error.flatten(),
  ]);
  assert.deepEqual(remote, inline);
  assert.match(errors[0].stack, /at parse \(task:/);
  Nexus.configure({ errors: [z.ZodError] });
  const [, relayed] = format.readReply(format.writeReply(false, errors[1]));
  assert.deepEqual([relayed instanceof z.ZodError, relayed.flatten()], [true, inline[4]]);
});

test("an HTTP client's error keeps its response: inline, offloaded and remote", async (t) => {
  const url = await listen(
    t,
    express().get('/', (_, res) => res.status(422).json({ field: 'email' })),
  );
  const get = (address) => axios.get(address, { proxy: false });
  const folder = scratchFolder({
    'get.js': `const axios = require(${JSON.stringify(require.resolve('axios'))}); exports.get = ${get};`,
  });
  const errors = [
    await failureOf(Nexus.run(get, url)),
    await failureOf(Nexus.offload(`${folder}/get.js`).get(url)),
    format.readReply(format.writeReply(false, await failureOf(get(url))))[1],
  ];
  assert.match(errors[0].response.headers.get('content-type'), /json/);
  for (const { response, config, request } of errors) {
    assert.deepEqual(
      [response.status, response.data, config.url, request.method],
      [422, { field: 'email' }, url, 'GET'],
    );
    assert.match(response.headers['content-type'], /json/);
    assert.equal(config.transformRequest, '[Array]');
  }
});

test('a type serves arguments, results, captured data, thrown values and calls to the main thread', async (t) => {
  await assert.rejects(
    Nexus.run((money) => money, new Money(1)),
    /configure\(\{ types/,
  );
  class Declined extends Error {}
  withTypes(t, [
    MONEY,
    {
      class: Declined,
      encode: (error) => error.message,
      decode: (message) => new Declined(`${message}!`),
    },
    { class: Decimal, encode: String, decode: (text) => new Decimal(text).plus(1) },
  ]);
  const fee = new Money(5);
  const double = Nexus.onMain((money) => money.plus(money));
  const given = new Money(1);
  const [sum, isShared, number] = await Nexus.run(
    async (a, b, n) => [await double(a.plus(fee)), a === b, n],
    given,
    given,
    new Decimal(0),
  );
  assert.deepEqual(
    [sum instanceof Money, sum.cents, isShared, String(number)],
    [true, 12, true, '2'],
  );
  const error = await failureOf(
    Nexus.run(function pay() {
      throw new Declined('no');
    }),
  );
  assert.deepEqual([error instanceof Declined, error.message], [true, 'no!']);
  assert.match(error.stack, /at pay/);
});

test('a wrong type is a clear error', async (t) => {
  for (const types of [
    {},
    [null],
    [{ ...MONEY, decode: 1 }],
    [{ ...MONEY, class: () => {} }],
    [MONEY, MONEY],
    [{ ...MONEY, other: 1 }],
  ])
    assert.throws(() => Nexus.configure({ types }), { code: 'ERR_NEXUS_INVALID_ARGUMENT' });
  withTypes(t, [{ ...MONEY, encode: (money) => [money] }]);
  await assert.rejects(
    Nexus.run((money) => money, new Money(1)),
    /part of what its own type's encode/,
  );
});

test('remotely a type goes by its name, in format 2', (t) => {
  withTypes(t, [MONEY]);
  assert.deepEqual(format.packCall([new Money(150)]), stored.job);
  assert.equal(format.writeReply(true, new Money(150)).toString('base64'), stored.reply);
  assert.deepEqual([format.packCall([150]).v, format.writeReply(true, 150)[0]], [1, 1]);
  const read = () => [
    format.unpackArguments(format.readJobData({ task: 'a', ...stored.job }).args)[0],
    format.readReply(Buffer.from(stored.reply, 'base64'))[1],
  ];
  assert.deepEqual(
    read().map(({ cents }) => cents),
    [150, 150],
  );

  Nexus.configure({ types: [{ ...MONEY, name: undefined }] });
  assert.throws(read, { code: 'ERR_NEXUS_FORMAT', message: /the type "Money"/ });
  assert.throws(() => format.packCall([new Money(1)]), {
    code: 'ERR_NEXUS_UNCLONEABLE',
    message: /a named type/,
  });
});
