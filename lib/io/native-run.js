'use strict';

// Lending a flow's parts to Rust.

const { AsyncResource } = require('node:async_hooks');
const { Run } = require('../native/pipeline.js');

/** @import { Result } from '../native/pipeline.js' */
/** @import { Part, Route } from './protocol.js' */
/** @import { Turns } from './turns.js' */
/** @typedef {{ result: Promise<Result>, stop(): void, abort(error: unknown): void }} NativeRun */

/**
 * Starts a run, unless a part is busy or serves twice. Any other call on a part stops the run and
 * goes next, so a run never makes one wait for long.
 * @param {Part} source
 * @param {Route} route
 * @param {(bytes: number) => void} advance
 * @returns {NativeRun | undefined}
 */
function startNative(source, { stages, branches }, advance) {
  const parts = [source, ...stages];
  /** @type {Turns[]} */
  const queues = [];
  for (const branch of branches) {
    parts.push(...branch.stages, branch.sink);
    if (branch.turns) queues.push(branch.turns);
  }
  for (const part of parts) queues.push(part.turns);
  if (queues.some((turns) => !turns.idle) || new Set(queues).size < queues.length) return undefined;

  let reported = 0;
  /** @param {number} bytes */
  const report = (bytes) => {
    if (bytes > reported) advance(bytes - reported);
    reported = bytes;
  };
  /** @param {Part[]} list */
  const handles = (list) => list.map((part) => part.handle());
  const targets = branches.map(({ stages, sink }) => [handles(stages), sink.handle()]);
  // Listeners must run in the caller's async context, and not in the middle of the channel's batch.
  const context = new AsyncResource('Nexus.IO');
  /** @param {number} bytes */
  const onProgress = (bytes) => context.runInAsyncScope(queueMicrotask, null, () => report(bytes));
  const run = new Run([source.handle(), handles(stages), targets], onProgress);

  const stop = () => run.stop();
  const holds = queues.map((turns) => turns.hold(stop));
  const result = run.result.then((outcome) => {
    for (const part of parts) part.settle(outcome);
    for (const release of holds) release();
    if ('bytes' in outcome) report(outcome.bytes);
    return outcome;
  });
  return { result, stop, abort: (error) => run.abort(error) };
}

module.exports = { startNative };
