'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const fc = require('fast-check');
const Nexus = require('nexus-parallel');
const { decode } = require('../../lib/values/decoder.js');
const { encode } = require('../../lib/values/encoder.js');

const copy = (value) => decode(encode(value, 'value', { link() {} }), []);
const rowsOf = (make, length = 300) => Array.from({ length }, (_, id) => make(id));

test('a long list comes back equal, whatever its items are', () => {
  const text = fc.string({
    unit: fc.oneof(
      fc.constant('a'),
      fc.nat(0xffff).map((code) => String.fromCharCode(code)),
    ),
  });
  const cell = fc.oneof(text, fc.string(), fc.double(), fc.integer(), fc.anything({ maxDepth: 1 }));
  const item = fc.oneof(
    { arbitrary: fc.tuple(cell, cell).map(([a, b]) => ({ a, b })), weight: 5 },
    cell,
  );
  const property = fc.property(fc.array(item, { minLength: 1, maxLength: 12 }), (items) => {
    const rows = rowsOf((id) => structuredClone(items[id % items.length]));
    assert.deepEqual(copy({ rows, after: 'é' }), { rows, after: 'é' });
  });
  fc.assert(property, { seed: 8, numRuns: 150 });
});

test('rows keep shared references, symbols, the order of keys and long strings', () => {
  const rows = rowsOf((id) => ({ id, name: 'x'.repeat(id * 200), other: -0 }));
  rows[5].other = rows[9];
  rows[7] = rows[6];
  rows[8][Symbol.for('tag')] = 1;
  rows[10] = { name: 'first', id: 10, other: rows };
  rows[11].other = rowsOf((id) => ({ inner: `€${id}` }));
  const result = copy(rows);
  assert.deepEqual(result, rows);
  assert(result[5].other === result[9] && result[7] === result[6] && result[10].other === result);
  assert.deepEqual(Object.keys(result[10]), ['name', 'id', 'other']);
  const odd = rowsOf(() => JSON.parse('{ "__proto__": { "a": 1 } }'));
  assert.deepEqual(copy(odd), odd);
});

test('a getter is read once, even if it changes its row', () => {
  let reads = 0;
  const rows = rowsOf(() => ({
    get first() {
      delete this.second;
      return ++reads;
    },
    second: 2,
    third: 3,
  }));
  assert.deepEqual([copy(rows)[299], reads], [{ first: 300, second: undefined, third: 3 }, 300]);
});

test('what cannot cross is located, and rows go to a worker and back', async () => {
  const rows = rowsOf((id) => ({ id, name: `row ${id}` }), 5000);
  assert.deepEqual(await Nexus.run((list) => list, rows), rows);
  rows[270].name = () => {};
  assert.throws(() => copy(rows), { message: /^value\[270\]\.name is a function/ });
  const error = copy(Object.assign(new Error('bad'), { rows }));
  assert.deepEqual([error.rows[269], error.rows[270].id], [rows[269], 270]);
});
