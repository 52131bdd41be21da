'use strict';

// What a system or an emulator lacks. Each of the last exports is the options of a test to skip there.

const isWindows = process.platform === 'win32';
/** 'qemu' or 'wine', when `scripts/test-emulated.js` runs the tests. */
const emulator = process.env.NEXUS_TEST_EMULATOR;
const isWine = emulator === 'wine';

const NO_KEEP_ALIVE = require.resolve('../fixtures/no-keep-alive.js');
if (isWine) require(NO_KEEP_ALIVE);
/** The variables that a child process needs in order to `fetch`. */
const FETCH_ENV = isWine ? { NODE_OPTIONS: `--require ${JSON.stringify(NO_KEEP_ALIVE)}` } : {};

/** What a deadline that only catches a hang is multiplied by. */
const PATIENCE = { qemu: 15, wine: 10 }[emulator] ?? 1;

/** A shell command that takes some seconds, and uses no processor for them. */
function sleepCommand(seconds) {
  return isWindows ? `node -e setTimeout(Date,${seconds * 1000})` : `sleep ${seconds}`;
}

module.exports = {
  FETCH_ENV,
  PATIENCE,
  emulator,
  isWindows,
  isWine,
  sleepCommand,
  needsLinks: { skip: isWine && 'Wine 8 cannot make links' },
  needsRealMemory: { skip: emulator === 'qemu' && "qemu's own memory counts as the program's" },
  needsRealSpeed: { skip: emulator === 'qemu' && 'qemu is too slow for the times in this test' },
  needsRust: { skip: Boolean(emulator) && 'there is no Rust for the emulated platform' },
  needsSignals: { skip: isWindows && 'on Windows, a signal from another process only kills' },
};
