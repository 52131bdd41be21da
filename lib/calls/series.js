'use strict';

// Counts by label, as plain data, so that they can be sent to another process and added up there.

/** The upper bounds of a histogram's buckets, in milliseconds. One more bucket takes the rest. */
const BOUNDS = [0.1, 0.5, 1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000];
/** How many sets of labels a table tells apart. All further ones are counted together. */
const MAX_ROWS = 200;
const MAX_LABEL_LENGTH = 200;
const OTHER = '(other)';

/** @typedef {{ sum: number, buckets: number[] }} Histogram A duration is in one bucket only. */
/** @typedef {{ labels: string[] } & Record<string, any>} Row The others are numbers and histograms. */

/** @returns {Histogram} */
function histogram() {
  return { sum: 0, buckets: new Array(BOUNDS.length + 1).fill(0) };
}

/**
 * @param {Histogram} target
 * @param {number} duration
 */
function observe(target, duration) {
  let index = 0;
  while (index < BOUNDS.length && duration > BOUNDS[index]) index++;
  target.buckets[index]++;
  target.sum += duration;
}

/**
 * Values that would read the same in UTF-8 have to share a row, or a scrape would fail.
 * @param {string} value
 */
function labelValue(value) {
  return Buffer.from(value.slice(0, MAX_LABEL_LENGTH)).toString();
}

/** @template {object} Values */
class Table {
  /** @type {Map<string, Values & { labels: string[] }>} */
  #rows = new Map();
  #zeros;

  /** @param {() => Values} zeros */
  constructor(zeros) {
    this.#zeros = zeros;
  }

  /** @param {string[]} given */
  row(given) {
    let labels = given.map(labelValue);
    if (this.#rows.size >= MAX_ROWS && !this.#rows.has(JSON.stringify(labels))) {
      labels = labels.map(() => OTHER);
    }
    const key = JSON.stringify(labels);
    const row = this.#rows.get(key) ?? { labels, ...this.#zeros() };
    this.#rows.set(key, row);
    return row;
  }

  rows() {
    return structuredClone([...this.#rows.values()]);
  }
}

/**
 * Adds up the rows that have the same labels.
 * @template {Row} R
 * @param {R[]} rows
 * @returns {R[]}
 */
function mergeRows(rows) {
  /** @type {Map<string, Row>} */
  const merged = new Map();
  for (const row of rows) {
    const hasRoom = merged.size < MAX_ROWS || merged.has(JSON.stringify(row.labels));
    const labels = hasRoom ? row.labels : row.labels.map(() => OTHER);
    const key = JSON.stringify(labels);
    const total = merged.get(key);
    merged.set(key, total ? add(total, row) : { ...row, labels });
  }
  return /** @type {R[]} */ ([...merged.values()]);
}

/**
 * @param {any} a
 * @param {any} b Of the same shape. Text is the same in both.
 * @returns {any}
 */
function add(a, b) {
  if (typeof a !== 'object') return typeof a === 'number' ? a + b : a;
  if (Array.isArray(a)) return a.map((each, index) => add(each, b[index]));
  return Object.fromEntries(Object.keys(a).map((key) => [key, add(a[key], b[key])]));
}

module.exports = { BOUNDS, MAX_ROWS, Table, histogram, mergeRows, observe };
