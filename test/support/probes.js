'use strict';

const { setTimeout: sleep } = require('node:timers/promises');
const { readControl } = require('../../lib/calls/control.js');
const { NativeTask } = require('../../lib/native/pool.js');
const { PATIENCE } = require('./platform.js');

function probe(name) {
  const task = new NativeTask(`probe.${name}`);
  return async (value, options = {}) =>
    task.run({ value }, value?.length ?? 0, readControl(options));
}

/** Waits for a condition that another thread brings about. */
async function until(condition) {
  for (const deadline = Date.now() + 20_000 * PATIENCE; !(await condition()); await sleep(2)) {
    if (Date.now() > deadline) throw new Error(`Never came true: ${condition}`);
  }
}

/** Longer than any test. A task that spins for this long has to be aborted. */
const FOREVER = 120_000 * PATIENCE;

module.exports = {
  FOREVER,
  echo: probe('echo'),
  panic: probe('panic'),
  spin: probe('spin'),
  until,
};
