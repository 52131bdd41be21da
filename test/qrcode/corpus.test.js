'use strict';

// `qrcode` is the oracle, and ZXing the independent reader.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const fc = require('fast-check');
const QRCode = require('nexus-parallel/qrcode');
const oracle = require('qrcode');
const { readPng, scan } = require('../support/images.js');

const from = (alphabet, maxLength) =>
  fc.string({ unit: fc.constantFrom(...alphabet), minLength: 1, maxLength, size: 'max' });

const piece = fc.oneof(
  from('0123456789', 24),
  from('0123456789', 4),
  from('ABCDEFGHIJKLMNOPQRSTUVWXYZ $%*+-./:', 16),
  from('ABC:/', 3),
  from('abcdefghijklmnopqrstuvwxyz?&=_@\n', 12),
  from('éßñЖя€漢字かな😀🎉', 4),
  fc.webUrl({ withQueryParameters: true }),
);
const pieces = (maxLength) => fc.array(piece, { minLength: 1, maxLength, size: 'max' });
const text = fc
  .oneof({ weight: 30, arbitrary: pieces(6) }, { weight: 1, arbitrary: pieces(70) })
  .map((parts) => parts.join(''));

const options = fc.record(
  {
    errorCorrectionLevel: fc.constantFrom('L', 'M', 'Q', 'H', 'low', 'High'),
    version: fc.constantFrom(undefined, undefined, undefined, undefined, undefined, 7, '10'),
    maskPattern: fc.option(fc.integer({ min: 0, max: 7 }), { nil: undefined, freq: 2 }),
    margin: fc.constantFrom(0, 1, 2, 4, 7, 1.5, -1, null),
    scale: fc.constantFrom(0, 1, 2, 3, 3.5, 4.25, 5),
    width: fc.constantFrom(undefined, undefined, undefined, 10, 21, 'fit'),
    color: fc.record(
      {
        dark: fc.constantFrom('#000', '#102a43', '003366ff', '#400e', 112233),
        light: fc.constantFrom('#fff', '#FFF8E7', '#0000', '#ffffff80'),
      },
      { requiredKeys: [] },
    ),
  },
  { requiredKeys: [] },
);

/** Only cases that fit. A `width` of "fit" becomes one that leaves three pixels a module or more. */
function corpus(count) {
  const cases = [];
  for (const [content, given] of fc.sample(fc.tuple(text, options), {
    seed: 1,
    numRuns: count * 1.5,
  })) {
    if (cases.length === count) break;
    try {
      const symbol = oracle.create(content, given);
      const width =
        given.width === 'fit' ? (symbol.modules.size + 14) * 3 + (cases.length % 97) : given.width;
      cases.push({ content, options: { ...given, width }, symbol });
    } catch (error) {
      assert.throws(() => QRCode.create(content, given), { message: error.message });
    }
  }
  assert.equal(cases.length, count);
  return cases;
}

/** The oracle's pixels, without its slow PNG encoder. */
async function oraclePixels(content, options) {
  let image;
  const context = {
    clearRect() {},
    createImageData: (width) => ({ width, data: Buffer.alloc(width * width * 4) }),
    putImageData: (drawn) => (image = drawn),
  };
  await oracle.toCanvas({ getContext: () => context }, content, structuredClone(options));
  return image;
}

test('2,000 mixed texts and options give the symbols and pixels of qrcode, and all scan', async (t) => {
  let onePixelShort = 0;
  for (const { content, options, symbol } of corpus(2000)) {
    const label = JSON.stringify({ content, options });
    const ours = QRCode.create(content, options);
    assert.equal(ours.version, symbol.version, label);
    assert(Buffer.from(ours.modules.data).equals(symbol.modules.data), label);

    const image = readPng(await QRCode.toDataURL(content, options));
    const expected = await oraclePixels(content, options);
    if (expected.width === options.width - 1) {
      onePixelShort++;
      assert.equal(image.width, options.width, label);
    } else {
      assert.equal(image.width, expected.width, label);
      assert(image.data.equals(expected.data), label);
    }
    assert.equal((await scan(image))?.bytes.toString(), content, label);
  }
  t.diagnostic(`qrcode came out one pixel short of width in ${onePixelShort} cases`);
  assert(onePixelShort <= 20);
});

test('short runs, where ties abound, split as in qrcode', () => {
  const shape = ({ segments }) => segments.map(({ mode, data }) => `${mode.id} ${data.length}`);
  const runs = fc.array(fc.oneof(from('1', 9), from('A', 9), from('a', 2)), {
    minLength: 1,
    maxLength: 14,
  });
  const property = fc.property(
    runs,
    fc.constantFrom(undefined, undefined, undefined, 10),
    (parts, version) => {
      const args = [parts.join(''), { version, maskPattern: 0 }];
      assert.deepEqual(shape(QRCode.create(...args)), shape(oracle.create(...args)));
    },
  );
  fc.assert(property, { seed: 2, numRuns: 3000 });
});

test('SVG, text and terminal output are byte for byte those of qrcode', async () => {
  const kinds = [
    { type: 'svg' },
    { type: 'utf8', margin: 2 },
    { margin: 0 },
    { margin: 4, color: { dark: '#fff', light: '#000' } },
    { type: 'terminal' },
    { type: 'terminal', small: true },
    { type: 'terminal', small: true, inverse: true },
  ];
  for (const [index, { content, options }] of corpus(280).entries()) {
    const all = { ...options, ...kinds[index % kinds.length] };
    assert.equal(
      await QRCode.toString(content, all),
      await oracle.toString(content, structuredClone(all)),
    );
  }
});

test('every version is full at the length at which it is in qrcode', () => {
  for (const errorCorrectionLevel of 'LMQH') {
    for (let version = 1; version <= 40; version++) {
      const unit = '1Aa'[version % 3];
      const options = { errorCorrectionLevel, maskPattern: 0 };
      const room = require('qrcode/lib/core/version.js').getCapacity(
        version,
        oracle.create('a', options).errorCorrectionLevel,
        oracle.create(unit).segments[0].mode,
      );
      const [ours, theirs] = [QRCode, oracle].map(({ create }) =>
        create(unit.repeat(room), options),
      );
      assert.equal(ours.version, version);
      assert(Buffer.from(ours.modules.data).equals(theirs.modules.data));
      assert.throws(() => QRCode.create(unit.repeat(room + 1), { ...options, version }), {
        status: 413,
      });
    }
  }
});
