'use strict';

// The tasks that this worker keeps, and getting a job's task ready. `../definitions.js` sends them.

const { Flag, portable } = require('../shared/protocol.js');
const { unpack } = require('../shared/queue.js');
const { load } = require('./delivery.js');
const { Instance } = require('./instance.js');
const { onCommand, readMail } = require('./parent.js');
const { awaitMainThread } = require('./patience.js');
const { finishSetups, isSetUp } = require('./setups.js');

/** @import { Portable } from '../shared/protocol.js' */
/** @import { Entry } from '../shared/queue.js' */
/** @import { WorkerJob } from './worker-job.js' */

/** @type {Map<number, { parcels: Portable[], instance?: Instance }>} */
const definitions = new Map();

onCommand('define', ({ id, parcels }) => {
  const definition = definitions.get(id) ?? { parcels: [] };
  definition.parcels.push(...parcels);
  definitions.set(id, definition);
});
onCommand('forget', ({ id }) => definitions.delete(id));

/**
 * The instance that can run an entry at once, if there is one.
 * @param {Entry} entry
 */
function readyInstance({ task, needs, flags }) {
  // A set-up that came before this call was sent before the call was queued.
  readMail();
  const instance = isSetUp() ? definitions.get(task)?.instance : undefined;
  return instance && instance.loaded >= needs && !(flags & Flag.INDIRECT) ? instance : undefined;
}

/**
 * Makes the task's next call load it anew.
 * @param {Entry} entry
 */
function discardInstance({ task }) {
  const definition = definitions.get(task);
  if (definition) definition.instance = undefined;
}

/**
 * Fetches and loads what a job needs, and then runs it.
 * @param {WorkerJob} job
 */
async function prepareAndRun(job) {
  const { task, flags, needs } = job.entry;
  // The entry's bytes are good only until the next claim.
  const inline = unpack(job.entry).map(portable);
  // Its definition was sent before it was queued.
  readMail();
  const kept = definitions.get(task);
  try {
    const parcels =
      flags & Flag.INDIRECT && !job.isAborted ? await awaitMainThread(job.fetchParcels()) : inline;
    const parcel = parcels?.pop();
    if (!parcels || !parcel || job.isAborted) return job.finish(false, undefined);
    if (!isSetUp()) {
      job.announceLoading();
      await finishSetups();
    }
    const instance = kept?.instance ?? new Instance();
    // Until it has loaded whole, it is not fit to keep.
    if (kept) kept.instance = undefined;
    if (instance.loaded < needs) job.announceLoading();
    await load(instance, kept?.parcels ?? parcels);
    if (kept) kept.instance = instance;
    job.poll();
    if (job.isAborted) job.finish(false, undefined);
    else job.run(instance, parcel);
  } catch (error) {
    job.finish(false, error);
  }
}

module.exports = { discardInstance, prepareAndRun, readyInstance };
