'use strict';

// 100 MB of mostly ASCII text goes from UTF-8 to four UTF-16 files. The rivals are Node's streams and
// iconv-lite, each with 64 KiB and with 1 MiB chunks, and the fastest counts. Times run from opening the
// files to closing them; the files stay in the page cache. "The writes alone" puts as many bytes into
// four files and converts nothing, which is the limit.
//
// Nothing warms memory here. A virtual machine may give idle memory back to its host, and a plain write
// into such memory takes four to ten times as long, so the ranges are wide. The target is three times
// the fastest rival, or else within 10% of the writes alone.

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
    rival: 'The writes alone',
  });
  const streams = Object.keys(busy).filter((name) => name.startsWith('Node streams'));
  const [rival] = streams.sort((a, b) => median(busy[a]) - median(busy[b]));
  const value = (100 * median(busy['nexus-parallel'])) / median(busy[rival]);
  const targets = [{ label: "Percent of Node streams' busy time", value, atMost: 5, rival }];
  return [table, { title: 'Milliseconds that the event loop is busy', samples: busy, targets }];
};
