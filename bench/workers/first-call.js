'use strict';

// Prints the milliseconds of one call. The argument says what comes before it.

const { pbkdf2Sync } = require('node:crypto');
const express = require('express');
const Nexus = require('../../lib/index.js');

const task = Nexus.task(() => [typeof express.json, pbkdf2Sync('a', 'b', 20_000, 32, 'sha256')]);

async function main(mode) {
  if (mode === 'warm') await Nexus.warm(task);
  if (mode === 'second') await task();
  const start = performance.now();
  await task();
  console.log(performance.now() - start);
}

main(process.argv[2]);
