'use strict';

const cluster = /** @type {import('node:cluster').Cluster} */ (
  /** @type {unknown} */ (require('node:cluster'))
);

const ENTRY = require.resolve('./child/main.js');

/** Flags that would make an instance run something other than its entry file. */
const PROGRAM_FLAG =
  /^(-e|-p|-pe|-i|--eval|--print|--interactive|--input-type|--test|--watch)(=|$)/;

/** This process's flags, such as `--require` and `--max-old-space-size`, less those. */
function inheritedFlags() {
  let isDropped = false;
  return process.execArgv.filter((word) => {
    // A word that is no flag is the value of the one before it.
    if (word.startsWith('-')) isDropped = PROGRAM_FLAG.test(word);
    return !isDropped;
  });
}

/**
 * Starts an instance's process. The settings of `node:cluster` are global, so they are put back.
 * @param {Record<string, string>} env Added to this process's.
 */
function fork(env) {
  const { settings } = cluster;
  try {
    const ours = { exec: ENTRY, args: [], execArgv: inheritedFlags(), windowsHide: true };
    Reflect.set(cluster, 'settings', ours);
    return cluster.fork(env);
  } finally {
    Reflect.set(cluster, 'settings', settings);
  }
}

module.exports = { fork };
