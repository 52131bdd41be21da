'use strict';

const os = require('node:os');
const { median } = require('./measure.js');

/**
 * @typedef {object} Target
 * @property {string} label
 * @property {number} value
 * @property {number} [atLeast] With neither bound, it is a figure without a target.
 * @property {number} [atMost]
 * @property {string} [ours] Our contender in the table, if that is not `nexus-parallel`.
 * @property {string} [rival] The contender that it compares with.
 * @property {string} [threads] Ours against the rival's, if they differ.
 */

/**
 * One table of a benchmark's results.
 * @typedef {object} Table
 * @property {string} title Names the unit too.
 * @property {Record<string, number[]>} samples By contender.
 * @property {Target[]} [targets]
 * @property {string[]} [alsoShown] Rivals that the manual shows although no target names them.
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
function boundOf({ atLeast, atMost }) {
  if (atMost !== undefined) return `at most ${atMost}`;
  return atLeast === undefined ? '' : `at least ${atLeast}`;
}

/** @param {Target} target */
function isMet({ value, atLeast = -Infinity, atMost = Infinity }) {
  return value >= atLeast && value <= atMost;
}

/** @param {Target} target */
function targetRow(target) {
  const bound = boundOf(target);
  const verdict = bound && (isMet(target) ? 'met' : '**missed**');
  return `| ${target.label} | ${figure(target.value)} | ${bound || 'none'} | ${verdict} |`;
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

/** A target's `threads`, where we use one a core and the rival has the main thread alone. */
const POOL_AGAINST_MAIN = `${os.availableParallelism()} and the loop against the loop`;

function machine() {
  return `${os.availableParallelism()} cores, ${os.cpus()[0].model}, Node ${process.version}`;
}

module.exports = { POOL_AGAINST_MAIN, boundOf, figure, isMet, machine, markdown, ratio };
