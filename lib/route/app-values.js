'use strict';

// The app's values that are captured like tasks and not copied like data: view engines, settings that
// are functions, templates' helpers and the results of set-ups. A worker fetches each one once.

const { isSetupResult, placeOf } = require('../capture/counterparts.js');
const { portable } = require('../workers/shared/protocol.js');
const { isPlain } = require('./shared/weigh.js');

/** @import { Trace } from '../call-site.js' */

/** @typedef {{ parcels: unknown[] } | { failure: string }} Captured */

const THREAD = require.resolve('./thread/captured.js');

/** @type {WeakMap<object, number>} */
const ids = new WeakMap();
/** @type {Map<number, { value: WeakRef<object>, site: Trace, captured?: Captured }>} */
const entries = new Map();
const collected = new FinalizationRegistry((/** @type {number} */ id) => entries.delete(id));
let nextId = 1;

/**
 * @param {object} value
 * @param {Trace} site Where the route that first needs it was made.
 */
function idOf(value, site) {
  let id = ids.get(value);
  if (id === undefined) {
    id = nextId++;
    ids.set(value, id);
    entries.set(id, { value: new WeakRef(value), site });
    collected.register(value, id);
  }
  return id;
}

/**
 * Whether a set-up has made the value on every worker. A plain record inside a set-up's result, such
 * as a user, is copied instead, so that the handler sees it as this thread has it now.
 * @param {object} value
 */
function hasCounterpart(value) {
  if (!isSetupResult(value)) return false;
  return !isPlain(value) || placeOf(value)?.place.path.length === 1;
}

/** @param {number} id */
function originalOf(id) {
  return entries.get(id)?.value.deref();
}

/**
 * Captures a value the first time that a worker asks for it.
 * @param {number} id
 * @returns {Captured}
 */
function capturedOf(id) {
  const entry = entries.get(id);
  const value = entry?.value.deref();
  if (!entry || !value) return { failure: 'The app has dropped it' };
  try {
    entry.captured ??= {
      parcels: new (require('../capture/closure.js').Closure)({
        fn: () => value,
        site: entry.site,
        bound: { file: THREAD, name: 'holderOf', variables: { value } },
      }).parcels.map(portable),
    };
  } catch (error) {
    entry.captured = { failure: String(/** @type {Error} */ (error)?.message) };
  }
  return entry.captured;
}

module.exports = { capturedOf, hasCounterpart, idOf, originalOf };
