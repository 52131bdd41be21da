'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const fc = require('fast-check');
const { IdTable } = require('../../lib/id-table.js');

test('the call table behaves as a Map, through growth, gaps and very large ids', () => {
  const step = fc.record({
    added: fc.nat(3000),
    gap: fc.constantFrom(1, 3, 1024),
    keepEvery: fc.constantFrom(1, 2, 500),
  });
  const property = fc.property(
    fc.constantFrom(1, 2 ** 31 - 100, 2 ** 40),
    fc.array(step, { maxLength: 6 }),
    (first, steps) => {
      const [table, model] = [new IdTable(), new Map()];
      let id = first;
      for (const { added, gap, keepEvery } of steps) {
        for (let n = 0; n < added; n++, id += gap) table.add(model.set(id, { id }).get(id));
        for (const [index, call] of [...model.values()].entries()) {
          if (index % keepEvery > 0 && model.delete(call.id)) table.delete(call);
          assert.equal(table.get(call.id), model.get(call.id));
        }
        assert.deepEqual([table.size, table.values()], [model.size, [...model.values()]]);
      }
    },
  );
  fc.assert(property, { seed: 6, numRuns: 40 });
});
