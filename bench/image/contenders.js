'use strict';

// Each loads its library only when asked, so that a process can hold just one.

const QUALITY = 80;

/** By name, a function from a number of threads to one that resizes a file in its own format. */
const contenders = {
  'nexus-parallel'(threads) {
    const Nexus = require('../../lib/index.js');
    Nexus.configure({ threads });
    return (file, width) => Nexus.image.resize(file, { width, quality: QUALITY });
  },
  // Its jobs run on libuv's threads, which the caller limits. Each gets one thread of libvips.
  sharp() {
    const sharp = require('sharp');
    sharp.cache(false);
    sharp.concurrency(1);
    return (file, width) =>
      sharp(file)
        .autoOrient()
        .resize({ width })
        .jpeg({ quality: QUALITY, force: false })
        .toBuffer();
  },
};

module.exports = { contenders };
