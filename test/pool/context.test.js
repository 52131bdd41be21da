'use strict';

const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { test } = require('node:test');

const storage = new AsyncLocalStorage();
// The worst case: the package is first loaded inside some request.
const QRCode = storage.run('loader', () => require('nexus-parallel/qrcode'));

const FORMS = {
  promise: (then) => QRCode.toDataURL('a').then(then),
  rejection: (then) => QRCode.toDataURL('a'.repeat(3000)).catch(then),
  callback: (then) => QRCode.toBuffer('a', then),
};

for (const [name, call] of Object.entries(FORMS)) {
  test(`each ${name} sees the store of its own call, or none`, async () => {
    const storeAfter = () => new Promise((resolve) => call(() => resolve(storage.getStore())));
    const stores = Array.from({ length: 100 }, (_, n) => (n % 3 ? n : undefined));
    const seen = stores.map((store) => (store ? storage.run(store, storeAfter) : storeAfter()));
    assert.deepEqual(await Promise.all(seen), stores);
  });
}
