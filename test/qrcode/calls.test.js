'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { PassThrough } = require('node:stream');
const { buffer } = require('node:stream/consumers');
const { test } = require('node:test');
const { promisify } = require('node:util');
const Nexus = require('nexus-parallel');
const QRCode = require('nexus-parallel/qrcode');
const oracle = require('qrcode');
const { execute, program } = require('../support/child.js');
const { EXPRESS, listen } = require('../support/http.js');
const { readPng } = require('../support/images.js');
const { scratchFolder } = require('../support/scratch.js');

const TOO_LONG = 'x'.repeat(3000);
const samePixels = (a, b) => assert(readPng(a).data.equals(readPng(b).data));

test('it has the calls of qrcode, for require and import', async () => {
  assert.deepEqual(Object.keys(QRCode).sort(), Object.keys(oracle).sort());
  assert.equal(Nexus.qrcode, QRCode);
  for (const name of ['nexus-parallel', 'nexus-parallel/qrcode']) {
    const namespace = await import(name);
    assert.equal(namespace.default, require(name));
    for (const [key, value] of Object.entries(require(name)))
      assert.equal(namespace[key], value, key);
  }
});

test('callbacks get what promises do, with or without options', async () => {
  for (const name of ['toDataURL', 'toBuffer', 'toString']) {
    const expected = await QRCode[name]('hello');
    for (const rest of [[], [undefined], [null], [{}]]) {
      assert.deepEqual(await promisify(QRCode[name])('hello', ...rest), expected);
    }
    assert.deepEqual(await Promise.all(['hello', 'hello'].map(QRCode[name])), [expected, expected]);
  }
});

test('toString calls back before it returns, and the PNG calls after', async () => {
  const order = [];
  const done = new Promise((resolve) => QRCode.toDataURL('a', () => resolve(order.push('png'))));
  QRCode.toString('a', () => order.push('string'));
  order.push('returned');
  await done;
  assert.deepEqual(order, ['string', 'returned', 'png']);
});

test('the promise forms run on the pool', async () => {
  const { completed } = Nexus.stats();
  await Promise.all([QRCode.toDataURL('a'), QRCode.toBuffer('a'), QRCode.toString('a')]);
  assert.equal(Nexus.stats().completed, completed + 3);
});

test('a throw in a callback is an uncaught exception, after one call', async () => {
  const { stdout } = await execute(
    process.execPath,
    program(({ qrcode }) => {
      process.on('uncaughtException', (error, origin) => console.log(error.message, origin));
      qrcode.toDataURL('a', () => {
        throw new Error('mine');
      });
    }),
  );
  assert.equal(stdout, 'mine uncaughtException\n');
});

test('options are left as they were, and may be frozen', async () => {
  const options = Object.freeze({ rendererOpts: Object.freeze({}) });
  samePixels(await QRCode.toDataURL('a', options), await oracle.toDataURL('a'));
});

test('toFile picks its format as qrcode does', async () => {
  const folder = scratchFolder();
  for (const [name, options, isPng] of [
    ['q.png', {}, true],
    ['q.jpg', {}, true],
    ['svg', {}, true],
    ['q.SVG', {}],
    ['q.txt', {}],
    ['q.utf8', {}],
    ['r.png', { type: 'svg' }],
  ]) {
    const file = path.join(folder, name);
    await oracle.toFile(file, 'héllo', { ...options });
    const expected = fs.readFileSync(file);
    for (const toFile of [QRCode.toFile, promisify(QRCode.toFile)]) {
      fs.rmSync(file);
      assert.equal(await toFile(file, 'héllo', options), undefined);
      (isPng ? samePixels : assert.deepEqual)(fs.readFileSync(file), expected);
    }
  }
  await assert.rejects(QRCode.toFile(path.join(folder, 'no', 'q.png'), 'a'), { code: 'ENOENT' });
  await assert.rejects(QRCode.toFile(path.join(folder, 'new.png'), TOO_LONG), { status: 413 });
  assert(!fs.existsSync(path.join(folder, 'new.png')));
});

test('toFileStream writes a PNG and ends the stream, or emits the error on it', async () => {
  const stream = new PassThrough();
  assert.equal(QRCode.toFileStream(stream, 'hello'), undefined);
  samePixels(await buffer(stream), await oracle.toBuffer('hello'));

  for (const [text, options, expected] of [
    [TOO_LONG, {}, 'NexusError'],
    ['a', { signal: AbortSignal.abort() }, 'AbortError'],
  ]) {
    const failing = new PassThrough();
    const failed = once(failing, 'error');
    QRCode.toFileStream(failing, text, options);
    assert.equal((await failed)[0].name, expected);
  }
});

for (const [name, express] of Object.entries(EXPRESS)) {
  test(`${name} survives handlers that were safe with qrcode`, async (t) => {
    const app = express().set('env', 'test');
    app.get('/stream', (_request, response) => QRCode.toFileStream(response, TOO_LONG));
    app.get('/late', (_request, response) =>
      QRCode.toFileStream(response, 'a', { signal: AbortSignal.abort() }),
    );
    app.get('/rethrow', () => {
      QRCode.toDataURL(TOO_LONG, (error) => {
        throw error;
      });
    });
    const url = await listen(t, app);
    await assert.rejects(fetch(`${url}/late`), /fetch failed/);
    assert.equal((await fetch(`${url}/stream`)).status, 413);
    assert.equal((await fetch(`${url}/rethrow`)).status, 413);
  });
}

test('toCanvas sizes the canvas and draws before it returns', async () => {
  const context = {
    createImageData: (width, height) => ({ data: new Uint8ClampedArray(width * height * 4) }),
    putImageData: ({ data }) => (context.pixels = Buffer.from(data)),
  };
  const canvas = { getContext: () => context };
  const options = { scale: 2.5, color: { dark: '#1234' } };
  const pending = QRCode.toCanvas(canvas, 'hello', options);
  assert(context.pixels.equals(readPng(await oracle.toBuffer('hello', options)).data));
  assert.equal(await pending, canvas);
  assert.deepEqual(
    [canvas.width, canvas.height, canvas.style],
    [72, 72, { width: '72px', height: '72px' }],
  );
  assert.equal(await promisify(QRCode.toCanvas)(canvas, 'hello'), canvas);
  for (const toCanvas of [QRCode.toCanvas, promisify(QRCode.toCanvas)]) {
    await assert.rejects(toCanvas('hello'), /You need to specify a canvas element/);
  }
});
