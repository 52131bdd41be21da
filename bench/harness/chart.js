'use strict';

const { median } = require('./measure.js');
const { figure } = require('./report.js');

const WIDTH = 720;
const LABELS = 250;
const LONGEST_BAR = 390;
const LINE = 28;

/** @param {string} text */
function xml(text) {
  return text.replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/**
 * A table's medians as a bar chart in SVG.
 * @param {import('./report.js').Table} table
 */
function chart({ title, samples }) {
  const bars = Object.entries(samples).map(([name, values]) => ({ name, value: median(values) }));
  const largest = Math.max(...bars.map(({ value }) => value)) || 1;
  const height = LINE * (bars.length + 2);
  const shapes = bars.map(({ name, value }, index) => {
    const y = LINE * (index + 1.5);
    const length = Math.max(1, Math.round((value / largest) * LONGEST_BAR));
    const color = name.startsWith('nexus') ? '#0b6bcb' : '#9aa4af';
    return (
      `<text x="${LABELS - 8}" y="${y + 15}" text-anchor="end">${xml(name)}</text>` +
      `<rect x="${LABELS}" y="${y}" width="${length}" height="20" fill="${color}"/>` +
      `<text x="${LABELS + length + 6}" y="${y + 15}">${figure(value)}</text>`
    );
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="13">`,
    `<title>${xml(title)}</title>`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    `<text x="12" y="24" font-weight="bold">${xml(title)}</text>`,
    ...shapes,
    '</svg>\n',
  ].join('\n');
}

module.exports = { chart };
