'use strict';

// node peak-memory.js CONTENDER THREADS FILE
// Queues 64 uploads at once, each in a Buffer of its own, and prints the process's peak in MiB.

const fs = require('node:fs');
const { contenders } = require('./contenders.js');

/** On Linux, `maxRSS` starts at the size of the parent process. */
function peakKibibytes() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1]);
}

const [name, threads, file] = process.argv.slice(2);
const resize = contenders[name](Number(threads));
const calls = Array.from({ length: 64 }, () => resize(fs.readFileSync(file), 720));
Promise.all(calls).then(() => console.log(peakKibibytes() / 1024));
