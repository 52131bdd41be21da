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

test('rows of any width and size come back equal, across blocks of either encoding', () => {
  const EDGES = [0, -0, 1, -1, 2 ** 32 - 1, 2 ** 32, 0.5, Number.NaN, null, undefined, '', true];
  const shape = fc.record({
    length: fc.integer({ min: 256, max: 600 }),
    columns: fc.constantFrom(1, 3, 40, 200, 201),
    longest: fc.constantFrom(0, 20, 1025),
    wideEvery: fc.integer({ min: 1, max: 1000 }),
    start: fc.nat(400),
  });
  const property = fc.property(shape, ({ length, columns, longest, wideEvery, start }) => {
    const cell = (id, column) =>
      id < start || (id + column) % 3
        ? EDGES[(id * 7 + column) % EDGES.length]
        : (id % wideEvery ? 'é' : '\ud83d').repeat(Math.max(0, longest - (column % 4)));
    const row = (id) => Object.fromEntries(rowsOf((at) => [`c${at}`, cell(id, at)], columns));
    const rows = rowsOf(row, length);
    assert.deepEqual(copy(rows), rows);
  });
  fc.assert(property, { seed: 9, numRuns: 20 });
});

test('rows may refer to later rows, and to objects from before and after the list', () => {
  const rows = rowsOf((id) => ({ id, next: null }), 5000);
  for (const [index, row] of rows.entries()) row.next = rows[index + 1] ?? new Date(0);
  const { before, list, after } = copy({ before: rows[4999], list: rows, after: [rows[3], rows] });
  assert(list.every((row, index) => row.id === index));
  assert(list.slice(0, -1).every((row, index) => row.next === list[index + 1]));
  assert(before === list[4999] && after[0] === list[3] && after[1] === list);
  assert.deepEqual(before.next, new Date(0));
});

test('rows within rows count towards the limit on depth', () => {
  const nest = (lists) => {
    let inner = null;
    for (let left = lists; left > 0; left--) inner = rowsOf((id) => ({ inner: id ? null : inner }));
    return inner;
  };
  let lists = 0;
  for (let list = copy(nest(500)); list; list = list[0].inner) lists++;
  assert.equal(lists, 500);
  assert.throws(() => copy(nest(501)), { code: 'ERR_NEXUS_TOO_LARGE' });
});

test('rows keep their places in a list with a hidden item and a named property', () => {
  const rows = Object.assign(
    rowsOf((id) => ({ id })),
    { total: 300 },
  );
  Object.defineProperty(rows, 5, { enumerable: false });
  assert.deepEqual([...copy(rows)], [...rows]);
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
