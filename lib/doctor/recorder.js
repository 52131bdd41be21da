'use strict';

// Node loads this ahead of the app, with `--require`. It records each hold of the event loop.

const { subscribe } = require('node:diagnostics_channel');
const fs = require('node:fs');
const { isMainThread } = require('node:worker_threads');
const { now } = require('../timers.js');
const { SETTINGS_VARIABLE, filesOf } = require('./format.js');

/** @import { Observation } from '../monitor/observer.js' */
/** @import { Entry, Settings } from './format.js' */

/** The milliseconds from which a hold counts towards a route's short blocks. */
const SHORTEST = 2;
const SAMPLE_INTERVAL = 4;
/** The milliseconds for which an app may block before it listens, without a word from us. */
const START_UP_TIME = 15_000;
/** The milliseconds between two notes of a block that has not ended. */
const UNFINISHED_INTERVAL = 250;

/** Only the debugger lists the ES modules as well. */
function loadedFiles() {
  const { isAppFile, sourcesOf, toPath } = require('../monitor/frames.js');
  const session = new (require('node:inspector').Session)();
  /** @type {string[]} */
  const urls = [];
  session.connect();
  session.on('Debugger.scriptParsed', ({ params }) => urls.push(params.url));
  session.post('Debugger.enable');
  session.disconnect();
  return urls
    .filter((url) => isAppFile(toPath(url)))
    .flatMap(sourcesOf)
    .filter(isAppFile);
}

/** @param {number} pid */
function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === 'EPERM';
  }
}

/** @param {Settings} settings */
function record({ folder, threshold, doctorPid }) {
  const { DEFAULT_STUCK_AFTER } = require('../monitor/index.js');
  const { Observer } = require('../monitor/observer.js');
  const { routeOf } = require('../monitor/route-pattern.js');
  const { Profiler } = require('./profiler.js');
  const files = filesOf(folder, process.pid);
  const log = fs.openSync(files.log, 'a');
  /** @type {Omit<Entry, 'at'>} What the next line will say. */
  let news = {};
  /** When the last line was written, of either file. */
  let writtenAt = now();
  let hasUnfinished = false;
  /** Whether a line has said when the app began to listen. */
  let hasStarted = false;
  let isOrphan = false;

  /** @param {Observation[]} holds */
  function onHolds(holds) {
    if (news.listeningAt) {
      news.files = loadedFiles();
      hasStarted = true;
    }
    if (hasUnfinished) fs.rmSync(files.unfinished, { force: true });
    hasUnfinished = false;
    fs.writeFileSync(log, `${JSON.stringify({ at: now(), holds, ...news })}\n`);
    writtenAt = now();
    news = {};
    // The app has a process group of its own, so nothing else ends it if the command is killed.
    if (!isOrphan && !isRunning(doctorPid)) isOrphan = process.kill(process.pid, 'SIGTERM');
  }

  /** @param {() => Observation} observe */
  function onSample(observe) {
    if (now() - writtenAt < 2 * UNFINISHED_INTERVAL) return;
    writtenAt = now() - UNFINISHED_INTERVAL;
    if (!isRunning(doctorPid)) process.kill(process.pid, 'SIGKILL');
    hasUnfinished = true;
    // A rename is whole, whenever the process is killed.
    const draft = `${files.unfinished}.draft`;
    fs.writeFileSync(draft, JSON.stringify({ at: now(), holds: [observe()], ...news }));
    fs.renameSync(draft, files.unfinished);
  }

  // Node then keeps the maps of what a loader compiles.
  process.setSourceMapsEnabled(true);
  subscribe('tracing:net.server.listen:asyncEnd', () => {
    if (!hasStarted) news.listeningAt ??= now();
  });
  subscribe('http.server.request.start', (/** @type {any} */ { request, response }) => {
    response.once('close', () => {
      const { name } = routeOf(request);
      news.requests ??= {};
      news.requests[name] = (news.requests[name] ?? 0) + 1;
    });
  });
  const observer = new Observer({
    shortest: Math.min(SHORTEST, threshold),
    sampleAfter: SHORTEST,
    interval: SAMPLE_INTERVAL,
    stuckAfter: Math.max(DEFAULT_STUCK_AFTER, threshold),
    profiler: new Profiler(2 * SAMPLE_INTERVAL),
    onHolds,
    onSample,
    isExpected: (stall) => !hasStarted && stall < START_UP_TIME,
  });
  process.on('exit', () => observer.stop());
  onHolds([]);
}

// Workers inherit the flag that loads this file. So do forks, as in a cluster, and those count.
const settings = isMainThread && JSON.parse(process.env[SETTINGS_VARIABLE] ?? 'null');
if (settings && fs.existsSync(settings.folder)) record(settings);
