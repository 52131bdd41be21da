'use strict';

// Runs jobs on this machine's pools.

const { excerpt, misuse } = require('../errors.js');
const { hash, transcode } = require('../tasks/codecs.js');
const qrcode = require('../tasks/qrcode/index.js');
const { offload, requestFor } = require('../workers/index.js');
const { start } = require('../workers/work.js');
const { BUILT_INS } = require('./built-ins.js');
const { readJobData, unpackArguments, writeReply } = require('./format.js');
const { isExportName } = require('./names.js');

/** @import { CallOptions } from '../../index.js' */
/** @import { JobData } from './format.js' */

const thread = offload(require.resolve('./thread.js'));
const { work } = requestFor(thread.run);

const image = () => require('../tasks/image.js');

/** @type {Record<keyof BUILT_INS, (...args: any[]) => unknown>} */
const TASKS = {
  hash,
  transcode,
  'image.metadata': (bytes, options) => image().metadata(bytes, options),
  'image.resize': (bytes, options) => image().resize(bytes, options),
  'qrcode.toBuffer': qrcode.toBuffer,
  'qrcode.toDataURL': qrcode.toDataURL,
  'qrcode.toString': qrcode.toString,
};

/**
 * @param {string} kind
 * @param {string} name
 * @param {Iterable<string>} [known]
 */
function unknown(kind, name, known) {
  const rest = known ? `. It has: ${[...known].join(', ') || 'none'}` : '';
  const message = `The worker has no ${kind} "${excerpt(name)}"${rest}`;
  return misuse(message);
}

/**
 * @param {JobData} job
 * @param {CallOptions} control
 */
async function runBuiltIn({ task, args }, control) {
  if (!Object.hasOwn(TASKS, task)) throw unknown('built-in task', task, Object.keys(TASKS));
  const name = /** @type {keyof BUILT_INS} */ (task);
  const values = unpackArguments(args);
  const options = { ...values[BUILT_INS[name]], ...control };
  return writeReply(true, await TASKS[name](...values.slice(0, BUILT_INS[name]), options));
}

/**
 * @param {unknown} data A job's.
 * @param {ReadonlyMap<string, string>} modules The files that jobs may use, by name.
 * @param {AbortSignal} signal
 * @returns {Promise<Buffer>} The reply, which for a failure holds the error.
 */
async function runJob(data, modules, signal) {
  try {
    const job = readJobData(data);
    const control = { signal, timeout: job.timeout };
    if (job.module === undefined) return await runBuiltIn(job, control);
    const file = modules.get(job.module);
    if (!file) throw unknown('module', job.module, modules.keys());
    if (!isExportName(job.task)) throw unknown('export', job.task);
    return await start({ work, options: control, isRelayed: true }, [file, job.task, job.args]);
  } catch (error) {
    return writeReply(false, error);
  }
}

/**
 * Rejects with the real error if a module does not load.
 * @param {ReadonlyMap<string, string>} modules
 */
async function checkModules(modules) {
  for (const file of modules.values()) await thread.check(file);
}

module.exports = { checkModules, runJob };
