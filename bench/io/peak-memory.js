'use strict';

// node peak-memory.js INPUT OUTPUT…
// Prints the MB by which one conversion grows a fresh process, whose heap has no garbage to give back.

const { nexus } = require('./converters.js');

const [input, ...outputs] = process.argv.slice(2);
const before = process.memoryUsage.rss();
let peak = before;
const sample = () => {
  peak = Math.max(peak, process.memoryUsage.rss());
};
setInterval(sample, 5).unref();
nexus(input, outputs).then(() => console.log((peak - before) / 1e6));
