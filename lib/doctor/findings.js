'use strict';

// Decides which routes are worth the user's attention, and where their time goes.

const { isAppFile } = require('../monitor/frames.js');

/** @import { Frame } from '../monitor/frames.js' */
/** @import { TimedStack } from '../monitor/stacks.js' */
/** @import { Recording, RouteRecord } from './recording.js' */

/**
 * @typedef {object} Finding
 * @property {string | null} route
 * @property {string | undefined} path The pattern as it was given to the route's own router.
 * @property {number} requests
 * @property {number} blocks
 * @property {number} shortBlocks 0 unless they add up.
 * @property {number} blockedMs
 * @property {number} worstMs
 * @property {Frame | undefined} culprit
 * @property {TimedStack[]} stacks Longest first. They end where Express called the app.
 */

// Short blocks add up when there are this many, and they take this many thresholds together,
const MIN_SHORT_BLOCKS = 5;
const MIN_THRESHOLDS = 2;
// and this many milliseconds for each request, or outside requests this share of the session.
const MIN_PER_REQUEST = 2;
const MIN_SHARE = 0.05;

const ROUTER_FILE = /[\\/]node_modules[\\/](router|express[^\\/]*[\\/]lib[\\/]router)[\\/]/;

/**
 * @param {RouteRecord} record
 * @param {Recording} recording
 */
function shortBlocksAddUp({ short, requests }, { threshold, duration }) {
  if (short.count < MIN_SHORT_BLOCKS || short.total < MIN_THRESHOLDS * threshold) return false;
  // A busy machine interrupts even a trivial route now and then, but not in most of its requests.
  if (requests > 0) return short.total >= MIN_PER_REQUEST * requests && short.count >= requests / 2;
  return short.total >= MIN_SHARE * duration;
}

/**
 * Below the router are only the middlewares that called `next`, which hold none of the time.
 * @param {TimedStack} stack
 */
function aboveRouter({ frames, duration }) {
  const index = frames.findIndex(({ file }) => ROUTER_FILE.test(file));
  return { frames: index > 0 ? frames.slice(0, index) : frames, duration };
}

/**
 * Adds up the time of the stacks by a key, and gives the stacks of the largest sum.
 * @param {TimedStack[]} stacks
 * @param {(frames: Frame[]) => unknown} keyOf
 */
function largestGroup(stacks, keyOf) {
  /** @type {Map<unknown, TimedStack[]>} */
  const groups = new Map();
  for (const stack of stacks) {
    const key = keyOf(stack.frames);
    if (!groups.get(key)?.push(stack)) groups.set(key, [stack]);
  }
  return [...groups.values()].sort((a, b) => timeOf(b) - timeOf(a))[0] ?? [];
}

/** @param {TimedStack[]} stacks */
function timeOf(stacks) {
  return stacks.reduce((sum, { duration }) => sum + duration, 0);
}

/**
 * The innermost function of the app's own that holds most of the time, at its busiest line.
 * @param {TimedStack[]} stacks
 */
function findCulprit(stacks) {
  const own = stacks
    .map(({ frames, duration }) => ({
      frames: frames.filter(({ file }) => isAppFile(file)),
      duration,
    }))
    .filter(({ frames }) => frames.length > 0);
  /** @param {Frame} frame */
  const idOf = (frame) => `${frame.file}:${frame.startLine}:${frame.function}`;
  /** @type {Map<string, { time: number, depth: number }>} */
  const functions = new Map();
  for (const { frames, duration } of own) {
    const ids = frames.map(idOf);
    for (const id of new Set(ids)) {
      const entry = functions.get(id) ?? { time: 0, depth: 0 };
      entry.time += duration;
      entry.depth += duration * ids.indexOf(id);
      functions.set(id, entry);
    }
  }
  const half = timeOf(own) / 2;
  const [chosen] =
    [...functions].sort(([, a], [, b]) =>
      a.time > half && b.time > half ? a.depth / a.time - b.depth / b.time : b.time - a.time,
    )[0] ?? [];
  /** @param {Frame[]} frames */
  const frameIn = (frames) => frames.find((frame) => idOf(frame) === chosen);
  const within = own.filter(({ frames }) => frameIn(frames));
  return frameIn(largestGroup(within, (frames) => frameIn(frames)?.line)[0]?.frames ?? []);
}

/**
 * @param {Recording} recording
 * @returns {Finding[]} Worst first.
 */
function diagnose(recording) {
  const findings = [];
  for (const [route, record] of recording.routes) {
    const { path, requests, long, short } = record;
    const addsUp = shortBlocksAddUp(record, recording);
    if (long.count === 0 && !addsUp) continue;
    const counted = addsUp ? [long, short] : [long];
    const stacks = counted
      .flatMap((tally) => tally.stacks.map(aboveRouter))
      .sort((a, b) => b.duration - a.duration);
    findings.push({
      route,
      path,
      requests,
      blocks: long.count,
      shortBlocks: addsUp ? short.count : 0,
      blockedMs: counted.reduce((sum, { total }) => sum + total, 0),
      worstMs: Math.max(long.worst, short.worst),
      culprit: findCulprit(stacks),
      stacks,
    });
  }
  return findings.sort((a, b) => b.blockedMs - a.blockedMs);
}

module.exports = { diagnose, largestGroup, timeOf };
