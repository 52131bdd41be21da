'use strict';

// The work of the heavy routes, which every contender shares.

/** This many rows are 9 MB of JSON. */
const ROWS = 60_000;

function buildReport() {
  return Array.from({ length: ROWS }, (_, id) => ({
    id,
    customer: `Customer ${id % 997}`,
    email: `customer${id % 997}@example.com`,
    cents: (id * 7919) % 100_000,
    isPaid: id % 3 > 0,
    tags: ['retail', id % 2 ? 'north' : 'south'],
    day: `2025-03-${10 + (id % 19)}`,
  }));
}

/** @param {{ cents: number }[]} rows */
function summarise(rows) {
  return { rows: rows.length, cents: rows.reduce((sum, { cents }) => sum + cents, 0) };
}

module.exports = { buildReport, summarise };
