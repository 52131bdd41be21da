'use strict';

// Runs the app as a child process, and passes signals on to it.

const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { constants } = require('node:os');
const { setTimeout: sleep } = require('node:timers/promises');
const { HEARTBEAT } = require('../monitor/protocol.js');
const { now } = require('../timers.js');
const { SETTINGS_VARIABLE, filesOf } = require('./format.js');

/** @import { ChildProcess } from 'node:child_process' */

/** Windows has no process groups. Its console sends Ctrl-C to the app as well. */
const HAS_GROUPS = process.platform !== 'win32';
/** @type {NodeJS.Signals[]} The user's ways to end a session. */
const ENDING = ['SIGINT', 'SIGTERM'];
/** @type {NodeJS.Signals[]} */
const OTHERS = HAS_GROUPS ? ['SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2', 'SIGWINCH', 'SIGCONT'] : [];
/** The most milliseconds that a signal waits for the recorder to write what it has. */
const FLUSH_TIME = 1500;
/** An app that was blocked when it was told to end is killed if it stays so for this long. */
const STUCK_TIME = 3000;
const POLL = 25;
/** The exit code of a Windows process that Ctrl-C has ended. */
const STATUS_CONTROL_C_EXIT = 0xc000013a;

class App {
  /** Whether the user asked for the end, which is then no failure. */
  wasEnded = false;
  /** @type {Promise<unknown> | undefined} */
  ending;
  /** @type {Set<NodeJS.Signals>} */
  #delayed = new Set();
  #child;
  #files;

  /**
   * @param {ChildProcess} child
   * @param {ReturnType<typeof filesOf>} files
   */
  constructor(child, files) {
    this.#child = child;
    this.#files = files;
  }

  get #isRunning() {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  /**
   * What a terminal sends goes to the app's children too, as it would without the command.
   * @param {NodeJS.Signals} signal
   */
  send(signal) {
    if (!this.#isRunning) return;
    const isForGroup = HAS_GROUPS && !['SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'].includes(signal);
    if (isForGroup) process.kill(-Number(this.#child.pid), signal);
    else this.#child.kill(signal);
  }

  /**
   * Waits for the recorder's next line, which shows that the event loop has turned.
   * @param {number} timeout
   */
  async #turns(timeout) {
    const size = () => fs.statSync(this.#files.log, { throwIfNoEntry: false })?.size;
    const before = size();
    for (const deadline = now() + timeout; this.#isRunning && now() < deadline; await sleep(POLL)) {
      if (size() !== before) return true;
    }
    return false;
  }

  /** The recorder cannot note a block that never leaves native code, so its silence stands for one. */
  #noteNativeBlock() {
    const { log, unfinished } = this.#files;
    const written = fs.statSync(log, { throwIfNoEntry: false });
    if (!written || fs.existsSync(unfinished)) return;
    const duration = Date.now() - written.mtimeMs;
    if (duration < FLUSH_TIME) return;
    const hold = {
      route: null,
      start: now() - duration + HEARTBEAT,
      duration: duration - HEARTBEAT,
      stacks: [],
    };
    fs.writeFileSync(unfinished, JSON.stringify({ at: now(), holds: [hold] }));
  }

  /** @param {NodeJS.Signals} signal */
  async end(signal) {
    // Under `npx`, one Ctrl-C arrives twice: from the terminal, and from npm.
    if (this.#delayed.has(signal)) return;
    this.#delayed.add(signal);
    this.wasEnded = true;
    // The app's other processes, if it has any, write at their own heartbeats.
    const [hasTurned] = await Promise.all([this.#turns(FLUSH_TIME), sleep(HEARTBEAT + POLL)]);
    this.#delayed.delete(signal);
    if (HAS_GROUPS) this.send(signal);
    // An app that has got the signal may block as it likes while it shuts down.
    if (hasTurned || (await this.#turns(STUCK_TIME))) return;
    this.#noteNativeBlock();
    if (!this.#isRunning) return;
    console.error(`nexus doctor: the app is too blocked to handle ${signal}, so it is killed`);
    this.send('SIGKILL');
  }
}

/**
 * @param {string[]} args Node's.
 * @param {{ folder: string, threshold: number }} settings
 * @returns {Promise<{ code: number, pid: number }>} Once the app has ended.
 */
async function runApp(args, settings) {
  const child = spawn(process.execPath, ['--require', require.resolve('./recorder.js'), ...args], {
    stdio: 'inherit',
    env: {
      ...process.env,
      [SETTINGS_VARIABLE]: JSON.stringify({ ...settings, doctorPid: process.pid }),
    },
    // In our own group it would get Ctrl-C twice, and the first before it has written everything.
    detached: HAS_GROUPS,
  });
  const pid = Number(child.pid);
  const app = new App(child, filesOf(settings.folder, pid));
  // The listeners stay, so that a second Ctrl-C does not cut the report short.
  for (const signal of ENDING)
    process.on(signal, () => {
      app.ending = Promise.all([app.ending, app.end(signal)]);
    });
  for (const signal of OTHERS) process.on(signal, () => app.send(signal));
  if (HAS_GROUPS) {
    process.on('SIGTSTP', () => {
      app.send('SIGSTOP');
      process.kill(process.pid, 'SIGSTOP');
    });
  }
  const [code, signal] = /** @type {[number | null, NodeJS.Signals]} */ (await once(child, 'exit'));
  const status = code ?? 128 + constants.signals[signal];
  const endings = [...ENDING, /** @type {const} */ ('SIGKILL')].map(
    (each) => 128 + constants.signals[each],
  );
  // Its last block may be noted yet.
  await app.ending;
  const wasAskedFor =
    status === STATUS_CONTROL_C_EXIT || (app.wasEnded && endings.includes(status));
  return { code: wasAskedFor ? 0 : status, pid };
}

module.exports = { runApp };
