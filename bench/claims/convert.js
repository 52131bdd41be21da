'use strict';

const { median } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { compare } = require('../io/compare.js');

module.exports = async () => {
  const work = { kind: 'ascii', atOnce: 1, rounds: 11, atLeast: 3, warm: false };
  const { table, busy } = await compare(work);
  // The target is met by either, since the writes alone may take more than a third of a rival's time.
  const overWrites = ratio(table.samples['nexus-parallel'], table.samples['The writes alone']);
  table.targets.push({
    label: 'Or else: time over that of the writes alone',
    value: overWrites,
    atMost: 1.1,
  });
  const streams = Object.keys(busy).filter((name) => name.startsWith('Node streams'));
  const least = Math.min(...streams.map((name) => median(busy[name])));
  const value = (100 * median(busy['nexus-parallel'])) / least;
  const targets = [{ label: "Percent of Node streams' busy time", value, atMost: 5 }];
  return [table, { title: 'Milliseconds that the event loop is busy', samples: busy, targets }];
};
