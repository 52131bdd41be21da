'use strict';

const { median } = require('../harness/measure.js');
const { compare } = require('../io/compare.js');

module.exports = async () => {
  const { table, busy } = await compare({ kind: 'ascii', atOnce: 1, rounds: 11, atLeast: 3 });
  const streams = Object.keys(busy).filter((name) => name.startsWith('Node streams'));
  const least = Math.min(...streams.map((name) => median(busy[name])));
  const value = (100 * median(busy['nexus-parallel'])) / least;
  const targets = [{ label: "Percent of Node streams' busy time", value, atMost: 5 }];
  return [table, { title: 'Milliseconds that the event loop is busy', samples: busy, targets }];
};
