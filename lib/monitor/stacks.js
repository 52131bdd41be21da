'use strict';

// Works out from a hold's samples which stacks ran, and for how long. This may run in an
// interrupt, so it uses no regular expression (see `sampler.js`).

const path = require('node:path');
const { isAppFile, locate, toPath } = require('./frames.js');

/** @import { Frame } from './frames.js' */
/** @import { RawFrame, Sample } from './sampler.js' */
/** @import { Hold } from './tracker.js' */
/** @typedef {{ frames: Frame[], duration: number }} TimedStack The frames are innermost first. */
/** @typedef {{ stackDuring(start: number, end: number): RawFrame[] }} Profile From V8's profiler. */

/** An interrupt that takes more milliseconds than this had to wait for native code. */
const LATE = 5;
const HOOK_FILES = ['node:internal/async_hooks', 'node:internal/promise_hooks'];
const MONITOR_FOLDER = path.join(__dirname, path.sep);

/** @param {Sample} sample */
function isLate({ askedAt, takenAt }) {
  return takenAt - askedAt > LATE;
}

/**
 * @param {Hold} hold
 * @param {Sample[]} samples
 */
function samplesOf({ owner, start, end }, samples) {
  return samples.filter(
    (each) => each.owner === owner && each.takenAt > start && each.takenAt <= end,
  );
}

/**
 * Drops the frames of the monitor's hooks, and what they called.
 * @param {RawFrame[]} frames
 */
function withoutHooks(frames) {
  const isHook = (/** @type {RawFrame} */ { file }) =>
    HOOK_FILES.includes(file) || file.startsWith(MONITOR_FOLDER);
  // Further down, Node's hooks are only the way by which a callback was reached.
  const firstOther = frames.findIndex(
    (frame) => frame.file && !frame.file.startsWith('node:') && !isHook(frame),
  );
  if (firstOther < 0) return frames.some(isHook) ? [] : frames;
  return frames.slice(frames.slice(0, firstOther).findLastIndex(isHook) + 1);
}

/**
 * @param {RawFrame} a
 * @param {RawFrame} b
 */
function isSameFunction(a, b) {
  return a.startLine === b.startLine && a.name === b.name && toPath(a.file) === toPath(b.file);
}

/**
 * V8 takes an interrupt as it enters a function, which then has not run yet. Its position is the
 * parenthesis that opens the parameters.
 * @param {RawFrame} frame
 */
function isAtEntry({ name, line, column, startLine, startColumn }) {
  return line === startLine && column - startColumn <= `async function* ${name}`.length;
}

/**
 * The frames that ran while a late sample was waited for. Without a profile, it lacks those that
 * returned along with the native call.
 * @param {Sample} sample
 * @param {Profile | undefined} profile
 */
function framesBefore({ frames, askedAt, takenAt }, profile) {
  const callers = withoutHooks(frames.slice(frames[0] && isAtEntry(frames[0]) ? 1 : 0));
  const profiled = profile?.stackDuring(askedAt, takenAt) ?? [];
  const running = callers.filter((frame) => frame.file && !frame.isAwaiting);
  const joint = running.find((frame) => profiled.some((each) => isSameFunction(each, frame)));
  if (!joint)
    return profiled.length > 0 && running.length === 0 ? [...profiled, ...callers] : callers;
  const index = profiled.findIndex((each) => isSameFunction(each, joint));
  const rest = callers.slice(callers.indexOf(joint));
  // If it made the native call itself, the profile has that line, and the sample a later one.
  if (index === 0 && profiled[0].column === 0 && profiled[0].line !== joint.line)
    rest[0] = profiled[0];
  return [...profiled.slice(0, index), ...rest];
}

/**
 * @param {Hold} hold
 * @param {Sample[]} samples The hold's own.
 * @param {Profile} [profile]
 * @returns {TimedStack[]} Longest first. They add up to the hold's duration, if there are any.
 */
function stacksOf(hold, samples, profile) {
  /** @type {Map<string, { raw: RawFrame[], weight: number }>} */
  const merged = new Map();
  let total = 0;
  let previous = hold.start;
  for (const sample of samples) {
    const raw = isLate(sample) ? framesBefore(sample, profile) : withoutHooks(sample.frames);
    const weight = sample.takenAt - previous;
    previous = sample.takenAt;
    if (raw.length === 0) continue;
    const key = raw.map(({ file, line, column }) => `${file}:${line}:${column}`).join();
    merged.set(key, { raw, weight: weight + (merged.get(key)?.weight ?? 0) });
    total += weight;
  }
  if (total === 0) {
    const raw = withoutHooks(profile?.stackDuring(hold.start, hold.end) ?? []);
    return raw.length > 0 ? [{ frames: raw.map(locate), duration: hold.duration }] : [];
  }
  return [...merged.values()]
    .sort((a, b) => b.weight - a.weight)
    .map(({ raw, weight }) => ({
      frames: raw.map(locate),
      duration: (hold.duration * weight) / total,
    }));
}

/**
 * The one stack that stands for all: the longest of those in the app's busiest function.
 * @param {TimedStack[]} stacks Longest first.
 */
function typicalStack(stacks) {
  /** @type {Map<string, TimedStack>} */
  const byFunction = new Map();
  for (const { frames, duration } of stacks) {
    const own = frames.find(({ file }) => isAppFile(file));
    const key = `${own?.file}:${own?.startLine}`;
    const group = byFunction.get(key) ?? { frames, duration: 0 };
    group.duration += duration;
    byFunction.set(key, group);
  }
  return [...byFunction.values()].sort((a, b) => b.duration - a.duration)[0]?.frames ?? [];
}

module.exports = { isLate, samplesOf, stacksOf, typicalStack };
