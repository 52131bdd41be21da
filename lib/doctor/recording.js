'use strict';

// Reads what the recorder wrote, and adds it up by route. Its memory is bounded however long the
// session was.

const fs = require('node:fs');
const { createInterface } = require('node:readline');
const { isAppFile } = require('../monitor/frames.js');
const { filesOf } = require('./format.js');

/** @import { Observation } from '../monitor/observer.js' */
/** @import { TimedStack } from '../monitor/stacks.js' */
/** @import { Entry } from './format.js' */
/** @typedef {{ route: string | null, start: number, duration: number }} Block */

/** How many different stacks are kept for a route's blocks, and as many for its short ones. */
const MAX_STACKS = 2000;
/** How many blocks the timeline keeps. They are the longest. */
const MAX_BLOCKS = 2000;

/** Some holds of the event loop, added up. */
class Tally {
  count = 0;
  total = 0;
  worst = 0;
  /** @type {Map<string, TimedStack>} */
  #stacks = new Map();

  /** @param {Observation} hold */
  add({ duration, stacks }) {
    this.count++;
    this.total += duration;
    this.worst = Math.max(this.worst, duration);
    for (const stack of stacks) {
      const key = stack.frames.map(({ file, line, column }) => `${file}:${line}:${column}`).join();
      const known = this.#stacks.get(key);
      if (known) known.duration += stack.duration;
      else this.#stacks.set(key, stack);
    }
    if (this.#stacks.size < 2 * MAX_STACKS) return;
    const longest = [...this.#stacks].sort((a, b) => b[1].duration - a[1].duration);
    this.#stacks = new Map(longest.slice(0, MAX_STACKS));
  }

  get stacks() {
    return [...this.#stacks.values()];
  }
}

class RouteRecord {
  requests = 0;
  /** @type {string | undefined} The pattern as it was given to the route's own router. */
  path;
  /** The holds that reach the threshold. */
  long = new Tally();
  short = new Tally();
}

class Recording {
  /** @type {Map<string | null, RouteRecord>} */
  routes = new Map();
  /** @type {Block[]} */
  blocks = [];
  /** @type {Set<string>} The app's own source files. */
  files = new Set();
  start = Infinity;
  end = -Infinity;

  /** @param {number} threshold */
  constructor(threshold) {
    this.threshold = threshold;
  }

  get duration() {
    return Math.max(0, this.end - this.start);
  }

  get requests() {
    return [...this.routes.values()].reduce((sum, { requests }) => sum + requests, 0);
  }

  /**
   * @param {Entry} entry
   * @param {number} startedAt When the process had finished starting up.
   */
  add({ at, holds = [], requests = {}, files = [] }, startedAt) {
    this.start = Math.min(this.start, startedAt);
    this.end = Math.max(this.end, at);
    for (const file of files) this.files.add(file);
    for (const [name, count] of Object.entries(requests)) this.#route(name).requests += count;
    for (const hold of holds) {
      if (hold.route || hold.start > startedAt) this.#addHold(hold);
    }
  }

  /** @param {Observation} hold */
  #addHold(hold) {
    const { route, start, duration, stacks } = hold;
    const record = this.#route(route?.name ?? null);
    record.path ??= route?.path;
    for (const { file } of stacks.flatMap(({ frames }) => frames)) {
      if (!this.files.has(file) && isAppFile(file)) this.files.add(file);
    }
    if (duration < this.threshold) return record.short.add(hold);
    record.long.add(hold);
    this.blocks.push({ route: route?.name ?? null, start, duration });
    if (this.blocks.length >= 2 * MAX_BLOCKS) this.trim();
  }

  trim() {
    this.blocks = this.blocks.sort((a, b) => b.duration - a.duration).slice(0, MAX_BLOCKS);
  }

  /** @param {string | null} name */
  #route(name) {
    const record = this.routes.get(name) ?? new RouteRecord();
    this.routes.set(name, record);
    return record;
  }
}

/**
 * @param {string} folder
 * @param {number} pid
 * @returns {AsyncGenerator<Entry>}
 */
async function* entriesOf(folder, pid) {
  for (const file of Object.values(filesOf(folder, pid)).filter(fs.existsSync)) {
    for await (const line of createInterface(fs.createReadStream(file))) {
      try {
        yield JSON.parse(line);
      } catch {
        // The process was killed as it wrote this line.
      }
    }
  }
}

/**
 * Loading modules blocks every app, and nobody waits for one that does not listen yet.
 * @param {string} folder
 * @param {number} pid
 * @returns {Promise<{ startedAt: number, isServer: boolean }>}
 */
async function endOfStartUp(folder, pid) {
  let loadedAt;
  for await (const { at, listeningAt, holds = [] } of entriesOf(folder, pid)) {
    if (listeningAt) return { startedAt: listeningAt, isServer: true };
    loadedAt ??= at;
    for (const { start, stacks } of holds) {
      const isLoading = stacks.some(({ frames }) =>
        frames.some(({ file }) => file.startsWith('node:internal/modules/')),
      );
      if (isLoading) loadedAt = Math.max(loadedAt, start);
    }
  }
  return { startedAt: loadedAt ?? Infinity, isServer: false };
}

/**
 * @param {string} folder
 * @param {number} mainPid
 * @param {number} threshold
 */
async function readRecording(folder, mainPid, threshold) {
  const processes = [];
  for (const name of fs.readdirSync(folder).filter((each) => each.endsWith('.log'))) {
    const pid = Number.parseInt(name, 10);
    processes.push({ pid, ...(await endOfStartUp(folder, pid)) });
  }
  // A process that an app forks to do heavy work may block as much as it likes.
  const servers = processes.filter(({ isServer }) => isServer);
  const recording = new Recording(threshold);
  for (const { pid, startedAt } of servers.length > 0
    ? servers
    : processes.filter((each) => each.pid === mainPid)) {
    for await (const entry of entriesOf(folder, pid)) recording.add(entry, startedAt);
  }
  recording.trim();
  for (const [name, record] of recording.routes) {
    // A request that never ended has not been counted.
    if (name !== null) record.requests ||= 1;
  }
  return recording;
}

module.exports = { Recording, RouteRecord, readRecording };
