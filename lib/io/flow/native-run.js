'use strict';

const { AsyncResource } = require('node:async_hooks');
const { Run } = require('../../native/pipeline.js');

/** @import { Part, Source } from '../protocol.js' */
/** @import { Result } from '../../native/pipeline.js' */
/** @typedef {{ run: Run, settled: Promise<Result> }} NativeRun */

/** @param {Part[]} parts */
const describe = (parts) => parts.map((part) => part.describe());

/**
 * Hands a source, its filters and its targets to Rust, unless one of them has to stay in JavaScript,
 * is busy or serves twice. Any other call on one stops the run, and so never waits for long.
 * @param {Source} source
 * @param {import('./output.js').Output} output
 * @returns {NativeRun | undefined}
 */
function startNative(source, output) {
  const route = output.route();
  const origin = route && source.part?.();
  if (!route || !origin) return undefined;
  /** @type {Omit<Part, 'describe'>[]} */
  const parts = [origin, ...route.stages];
  for (const { stages, sink, stream } of route.branches)
    parts.push(...stages, sink, ...(stream ? [stream] : []));
  const mutexes = parts.map((part) => part.mutex);
  if (mutexes.some((mutex, index) => !mutex.idle || mutexes.indexOf(mutex) < index))
    return undefined;

  let reported = 0;
  /** @param {number} bytes */
  const report = (bytes) => {
    if (bytes > reported) output.advance(bytes - reported);
    reported = bytes;
  };
  const branches = route.branches.map((branch) => ({
    stages: describe(branch.stages),
    sink: branch.sink.describe(),
  }));
  const run = new Run({ source: origin.describe(), stages: describe(route.stages), branches });
  const unlocks = mutexes.map((mutex) => mutex.lock(() => run.stop()));
  /** @param {Result} result */
  const settle = (result) => {
    for (const part of parts) part.settle(result);
    for (const unlock of unlocks) unlock();
    if ('bytes' in result) report(result.bytes);
    return result;
  };
  if (run.result) return { run, settled: Promise.resolve(settle(run.result)) };

  // Listeners must run in the caller's async context, and not in the middle of the channel's batch.
  const result = run.watch(AsyncResource.bind((bytes) => queueMicrotask(() => report(bytes))));
  return { run, settled: result.then(settle) };
}

module.exports = { startNative };
