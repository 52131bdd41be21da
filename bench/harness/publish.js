'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { chart } = require('./chart.js');

const DOCS = path.join(__dirname, '..', '..', 'docs');

/**
 * Puts a benchmark's results between its markers in the manual, with a chart of its first table.
 * @param {string} name
 * @param {import('./report.js').Table} table
 * @param {string} text
 */
function publish(name, table, text) {
  const file = path.join(DOCS, 'performance.md');
  const [open, close] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
  const page = fs.readFileSync(file, 'utf8');
  const [start, end] = [page.indexOf(open), page.indexOf(close)];
  if (start < 0 || end < 0) throw new Error(`${file} lacks ${open} … ${close}`);

  fs.mkdirSync(path.join(DOCS, 'charts'), { recursive: true });
  fs.writeFileSync(path.join(DOCS, 'charts', `${name}.svg`), chart(table));
  const section = `${open}\n![${table.title}](charts/${name}.svg)\n\n${text}\n`;
  fs.writeFileSync(file, page.slice(0, start) + section + page.slice(end));
}

module.exports = { publish };
