'use strict';

// Four clients keep a route busy that builds and sends 9 MB of JSON, while a light route is asked
// every 10 ms. Piscina's worker also serialises and tags the reply, and its bytes move without a
// copy.
//
// The main thread's time is its time on a core, system calls included, which needs Linux to measure.
// That share misses its target. Most of it is the kernel's copy into the socket, and collecting the
// buffers afterwards.

const { compareHeavy } = require('../route/compare.js');

module.exports = () => compareHeavy('/send');
