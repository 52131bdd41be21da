'use strict';

// Keeps the table in docs/performance.md current. Each benchmark has a heading row there, which is
// written by hand and starts with its name in bold. The rows under it are written from its results.

const fs = require('node:fs');
const path = require('node:path');
const { chart } = require('./chart.js');
const { median } = require('./measure.js');
const { boundOf, figure, isMet, machine } = require('./report.js');

/** @import { Table, Target } from './report.js' */

const DOCS = path.join(__dirname, '..', '..', 'docs');
const OURS = 'nexus-parallel';

/** @param {string[]} cells */
function row(...cells) {
  return `| ${cells.join(' | ')} |`.replaceAll(/ {2,}/g, ' ');
}

/** @param {number[]} values Their median, and their range if they have one. */
function spread(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)].map(figure);
  return figure(median(values)) + (least === most ? '' : ` (${least}–${most})`);
}

/**
 * @param {Table} table
 * @param {string} name
 */
function contender({ title, samples }, name) {
  if (!samples[name]) throw new Error(`The table "${title}" has no contender "${name}"`);
  const label = name.replace(new RegExp(`^${OURS}(, )?`), '');
  return (label && `${label}: `) + spread(samples[name]);
}

/**
 * @param {Table} table
 * @param {Target} target
 * @returns {string[]} The cells after the measure.
 */
function targetCells(table, target) {
  const { label, value, ours = OURS, rival, threads } = target;
  return [
    contender(table, ours),
    rival ? contender(table, rival) + (threads ? `. Threads: ${threads}` : '') : '',
    `${label}: **${figure(value)}**`,
    boundOf(target) + (isMet(target) ? '' : ', **missed**'),
  ];
}

/**
 * A row for each target and each rival that is `alsoShown`. A benchmark that has no target at all
 * gets a row for each contender.
 * @param {Table[]} tables
 */
function rowsOf(tables) {
  const hasTargets = tables.some(({ targets }) => targets?.length);
  return tables.flatMap((table) => {
    const { title, samples, targets = [], alsoShown = [] } = table;
    const rows = hasTargets
      ? [
          ...targets.map((target) => targetCells(table, target)),
          ...alsoShown.map((name) => ['', contender(table, name), '', '']),
        ]
      : Object.keys(samples).map((name) => [contender(table, name), '', '', '']);
    // Within a table, a cell that would repeat the one above it stays empty.
    return rows.map(([ours, ...rest], index) =>
      row(index === 0 ? title : '', ours === rows[index - 1]?.[0] ? '' : ours, ...rest),
    );
  });
}

/**
 * @param {string} page
 * @param {string} name
 * @param {Table[]} tables
 * @param {string} where The machine. It is added to the rows unless the page's text names it.
 */
function withResults(page, name, tables, where) {
  const lines = page.split('\n');
  const heading = lines.findIndex((line) => line.startsWith(`| **\`${name}\`**`));
  if (heading < 0) throw new Error(`performance.md needs a row that starts with **\`${name}\`**`);
  let end = heading + 1;
  while (lines[end].startsWith('|') && !lines[end].startsWith('| **')) end++;
  const isUsual = lines.some((line) => !line.startsWith('|') && line.includes(where));
  const note = isUsual ? [] : [row(`Measured on ${where}`, '', '', '', '')];
  return lines.toSpliced(heading + 1, end - heading - 1, ...rowsOf(tables), ...note).join('\n');
}

/**
 * Puts a benchmark's results in the manual. If that shows its chart, the chart is drawn again from
 * the first table.
 * @param {string} name
 * @param {Table[]} tables
 */
function publish(name, tables) {
  const file = path.join(DOCS, 'performance.md');
  const page = withResults(fs.readFileSync(file, 'utf8'), name, tables, machine());
  fs.writeFileSync(file, page);
  if (page.includes(`(charts/${name}.svg)`))
    fs.writeFileSync(path.join(DOCS, 'charts', `${name}.svg`), chart(tables[0]));
}

module.exports = { publish, withResults };
