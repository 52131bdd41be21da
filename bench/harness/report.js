'use strict';

const os = require('node:os');
const { median } = require('./measure.js');

/**
 * @typedef {object} Target
 * @property {string} label
 * @property {number} value
 * @property {number} [atLeast]
 * @property {number} [atMost]
 */

/**
 * One table of a benchmark's results.
 * @typedef {object} Table
 * @property {string} title Names the unit too.
 * @property {Record<string, number[]>} samples By contender.
 * @property {Target[]} [targets]
 */

/** @param {number} value */
function figure(value) {
  return value.toLocaleString('en', { maximumSignificantDigits: 3 });
}

/**
 * The ratio of two contenders' medians.
 * @param {number[]} numerator
 * @param {number[]} denominator
 */
function ratio(numerator, denominator) {
  return median(numerator) / median(denominator);
}

/** @param {Target} target */
function targetRow({ label, value, atLeast = -Infinity, atMost = Infinity }) {
  const bound = atMost === Infinity ? `at least ${atLeast}` : `at most ${atMost}`;
  const verdict = value >= atLeast && value <= atMost ? 'met' : '**missed**';
  return `| ${label} | ${figure(value)} | ${bound} | ${verdict} |`;
}

/** @param {Table} table */
function markdown({ title, samples, targets = [] }) {
  const rows = Object.entries(samples).map(([name, values]) => {
    const range = `${figure(Math.min(...values))} – ${figure(Math.max(...values))}`;
    return `| ${name} | ${figure(median(values))} | ${range} |`;
  });
  const lines = [`| ${title} | Median | Range |`, '|---|--:|--:|', ...rows];
  if (targets.length > 0) {
    lines.push(
      '',
      '| Claim | Measured | Target | |',
      '|---|--:|---|---|',
      ...targets.map(targetRow),
    );
  }
  return lines.join('\n');
}

function machine() {
  return `${os.availableParallelism()} cores, ${os.cpus()[0].model}, Node ${process.version}`;
}

module.exports = { figure, machine, markdown, ratio };
