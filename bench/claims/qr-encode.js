'use strict';

// `toDataURL` of a 70-character link, different on each call, with one pool thread. Nothing is
// cached. "One at a time" includes waking that thread and then the event loop for every code.

const assert = require('node:assert/strict');
const rival = require('qrcode');
const Nexus = require('../../lib/index.js');
const { interleave, timePerCall } = require('../harness/measure.js');
const { ratio } = require('../harness/report.js');
const { link, readImage } = require('../qr/links.js');

module.exports = async () => {
  Nexus.configure({ threads: 1 });
  for (let index = 0; index < 20; index++) {
    const images = [rival, Nexus.qrcode].map(({ toDataURL }) =>
      toDataURL(link(index)).then(readImage),
    );
    const [theirs, ours] = await Promise.all(images);
    assert(ours.data.equals(theirs.data));
  }

  let next = 0;
  const timed = (library, inFlight) => () =>
    timePerCall(() => library.toDataURL(link(next++)), { inFlight });
  const samples = await interleave(
    {
      'nexus-parallel, 32 in flight': timed(Nexus.qrcode, 32),
      'nexus-parallel, one at a time': timed(Nexus.qrcode, 1),
      'qrcode, 32 in flight': timed(rival, 32),
      'qrcode, one at a time': timed(rival, 1),
    },
    7,
  );
  const targets = ['32 in flight', 'one at a time'].map((mode) => ({
    label: `Times as fast as qrcode, ${mode}`,
    value: ratio(samples[`qrcode, ${mode}`], samples[`nexus-parallel, ${mode}`]),
    atLeast: 40,
    ours: `nexus-parallel, ${mode}`,
    rival: `qrcode, ${mode}`,
    threads: '1 and the loop against the loop',
  }));
  return [{ title: 'Microseconds a data URL', samples, targets }];
};
