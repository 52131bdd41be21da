'use strict';

/**
 * An encoded value.
 * @typedef {object} Parcel
 * @property {Uint8Array} bytes Memory that others may share. The parcel is `start` to `end` of it,
 *   since making a view would be a good part of a short task's cost.
 * @property {number} start
 * @property {number} end
 * @property {unknown[]} extras What `postMessage` has to carry: shared memory, handles, and
 *   strings and buffers too large to be worth copying into `bytes`.
 * @property {any[]} transfer Extras that are the parcel's own, and may be moved.
 * @property {number} size The bytes held, extras included.
 * @property {import('./handles.js').Anchor[]} [anchors] Those of its handles. They have to stay
 *   reachable until the parcel has been read.
 */

/**
 * What a decoder needs of a parcel. One that `isForeign` comes from another process.
 * @typedef {Omit<Parcel, 'transfer' | 'size' | 'anchors'> & { isForeign?: boolean }} Portable
 */

/**
 * Where the other side finds something that is not copied: an entry of the table that both sides
 * keep for a task, or what a query finds when it is put to that entry's `find` method.
 * @typedef {[index: number, query?: string]} Link
 */

/** The first byte of each encoded value. Jobs in Redis hold these numbers: see `remote/format.js`. */
const Tag = Object.freeze({
  UNDEFINED: 0,
  NULL: 1,
  FALSE: 2,
  TRUE: 3,
  COUNT: 4,
  DOUBLE: 5,
  STRING: 6,
  BIGINT: 7,
  REGISTERED_SYMBOL: 8,
  WELL_KNOWN_SYMBOL: 9,
  /** An object met earlier in the message. */
  SEEN: 10,
  LINK: 11,
  EXTRA: 12,
  OBJECT: 13,
  BARE_OBJECT: 14,
  /** An array with neither holes nor named properties. */
  LIST: 15,
  ARRAY: 16,
  MAP: 17,
  SET: 18,
  DATE: 19,
  REGEXP: 20,
  BOXED: 21,
  URL: 22,
  SEARCH_PARAMS: 23,
  ARRAY_BUFFER: 24,
  VIEW: 25,
  ATOMIC: 26,
  ERROR: 27,
  /** A link to a class, then a value that gets its prototype. */
  INSTANCE: 28,
  /** In place of a property's value: its descriptor. */
  DESCRIPTOR: 29,
  /** See `handles.js`. It is never stored. */
  HANDLE: 30,
  /** The key of a type from `configure({ types })`, what its `encode` gave, and an error's stack. */
  TYPED: 31,
  /** See `rows.js`. These two are never stored. */
  ROWS: 32,
  /** Among the cells of a list's rows, the start of a row. */
  ROW: 33,
  /** See `remade.js`. It is never stored. */
  REMADE: 34,
});

module.exports = { Tag };
