'use strict';

// Finds what a handler changed in its copy of the request's fields, so that the main thread can make
// the same changes to the originals. That is how a session or `res.locals` gets back.

const { isProxy } = require('node:util').types;
const { isPoolWorker } = require('../../workers/pool.js');
const {
  CONTENTS,
  entriesOf,
  gistOf,
  isField,
  isSameEntry,
  pathName,
} = require('../shared/entries.js');
const { GapKind, Packer } = require('../shared/packer.js');
const { lostChange } = require('../shared/stand-ins.js');
const { trialFor } = require('../shared/trial.js');
const { isHeavierThan } = require('../shared/weigh.js');

/** @import { Linker } from '../../values/encoder.js' */
/** @import { Change } from '../apply-changes.js' */
/** @import { Entries } from '../shared/entries.js' */
/** @import { Packed } from '../shared/packer.js' */
/** @import { Bag } from '../shared/protocol.js' */

/**
 * An object as the main thread last knew it, and the way to it there.
 * @typedef {{ parent: Known | undefined, key: any, entries: Entries | undefined }} Known
 */

/**
 * Why changes are sent. Only listeners look at a request that has been answered.
 * @typedef {'answer' | 'next' | 'error'} Occasion
 */

/** A heavier field, such as a parsed body, goes to the main thread only if the request does. */
const LIGHT = 16 * 1024;
/** Remembered in place of a withheld value, which so counts as a change again the next time. */
const UNSENT = Symbol('unsent');

/**
 * @param {Known} known
 * @returns {any[]}
 */
function pathOf(known) {
  const path = [];
  for (let each = known; each.parent; each = each.parent) path.push(each.key);
  return path.reverse();
}

/**
 * @param {string} name Part of the app, which all requests share.
 */
function changedApp(name) {
  const reason =
    'each worker has a copy of the app. Change it in a function that you wrap in Nexus.onMain';
  return lostChange(name, reason);
}

/** @type {WeakMap<Linker, Linker>} */
const sureLinkers = new WeakMap();

/**
 * A linker for only the classes and symbols that came from the main thread. Any other may turn out
 * to be missing there, which must not fail a request over a field that nobody reads.
 * @param {Linker & { table?: unknown[] }} linker
 * @returns {Linker}
 */
function sureLinker(linker) {
  if (!isPoolWorker) return linker;
  const sure = sureLinkers.get(linker) ?? {
    link: (value) => (linker.table?.includes(value) ? linker.link(value) : undefined),
    isOpaque: (type, instance) => Boolean(linker.isOpaque?.(type, instance)),
  };
  sureLinkers.set(linker, sure);
  return sure;
}

class ChangeFinder {
  /** @type {Map<unknown, Known>} */
  #known = new Map();
  /** @type {Set<unknown> | undefined} Values that the main thread has only heard the name of. */
  #withheld;
  #roots;
  #read;
  #linker;
  #counterparts;

  /**
   * @param {() => Bag} read Gives the fields of `req`, `res` and `app` as they are now.
   * @param {Bag} roots What it would give at first.
   * @param {Linker} linker
   * @param {Map<unknown, unknown>} counterparts What to call the objects that each thread has its own of.
   */
  constructor(read, roots, linker, counterparts) {
    this.#read = read;
    this.#linker = linker;
    this.#counterparts = counterparts;
    this.#roots = roots;
    this.#remember();
  }

  #remember() {
    const known = new Map();
    known.set(this.#roots, { parent: undefined, key: undefined, entries: undefined });
    // Entries that are added during the loop are visited too.
    for (const [object, record] of known) {
      if (typeof object === 'function' || isProxy(object)) continue;
      const { keys, values } = entriesOf(object);
      record.entries = { keys, values };
      for (let index = 0; index < keys.length; index++) {
        if (this.#withheld?.has(values[index])) values[index] = UNSENT;
        const value = values[index];
        if (Object(value) !== value || keys[index] === CONTENTS) continue;
        if (!known.has(value) && !this.#counterparts.has(value))
          known.set(value, { parent: record, key: keys[index], entries: undefined });
      }
    }
    this.#known = known;
  }

  /**
   * @param {Occasion} occasion
   * @returns {Packed<Change[]> | undefined}
   * @throws If a change cannot be repeated there.
   */
  find(occasion) {
    const current = this.#read();
    /** @type {Change[]} */
    const found = [];
    for (const [object, record] of this.#known) {
      if (!record.entries || !record.parent) continue;
      const now = entriesOf(record.parent.parent ? object : (current[record.key] ?? object));
      compare(record, record.entries, now, found);
    }
    // Code on the main thread cannot name a symbol that only this one has.
    const isShared = (/** @type {unknown} */ key) =>
      trialFor(sureLinker(this.#linker)).isShared(key);
    const changes = found.filter(({ path, key }) => [...path, key].every(isShared));
    if (changes.length === 0) return undefined;
    const packed = this.#pack(changes, occasion);
    this.#roots = { ...this.#roots, ...current };
    this.#remember();
    return packed;
  }

  /** @param {unknown} value */
  #refer(value) {
    const known = this.#known.get(value);
    return known && pathOf(known)[0] !== 'app' ? pathOf(known) : this.#counterparts.get(value);
  }

  /**
   * @param {Change[]} changes
   * @param {Occasion} occasion
   * @returns {Packed<Change[]>}
   */
  #pack(changes, occasion) {
    /** @type {Packed<Change[]>[1]} */
    const gaps = [];
    const isFree = (/** @type {object} */ value) => this.#refer(value) !== undefined;
    const announced = this.#withheld;
    this.#withheld = new Set();
    for (const change of changes) {
      const { path, key, value } = change;
      const name = pathName([...path, key]);
      if (path[0] === 'app') throw changedApp(name);
      if ([...path, key].some((step) => Object(step) === step))
        throw lostChange(name, 'its key is an object, of which the worker has only a copy');
      if (change.action !== 'set') continue;

      const mayWithhold = isField(path) && occasion === 'answer';
      const linker = isField(path) && occasion !== 'next' ? sureLinker(this.#linker) : this.#linker;
      const packer = new Packer(linker, (each) => this.#refer(each), false);
      const isHeavy = mayWithhold && isHeavierThan(value, LIGHT, isFree);
      if (!isHeavy) packer.put(value, change, 'value', name);
      const gap = packer.gaps.find(([kind]) => kind !== GapKind.REFERENCE);
      if (gap && !isField(path))
        throw lostChange(gap[3], 'it cannot cross between threads. Set plain data');
      if (!isHeavy && !(gap && mayWithhold)) {
        for (const each of packer.gaps) gaps.push(each);
        continue;
      }
      // A method that the worker's middleware wrapped has done its work there.
      const isNews = !announced?.has(value) && !(typeof value === 'function' && path[0] === 'res');
      Object.assign(change, { action: isNews ? 'withhold' : 'none', value: name });
      this.#withheld.add(value);
    }
    return [changes, gaps];
  }
}

/**
 * @param {Known} record
 * @param {Entries} before
 * @param {Entries} after
 * @param {Change[]} changes Gets the differences.
 */
function compare(record, before, after, changes) {
  let same = 0;
  while (
    same < before.keys.length &&
    Object.is(before.keys[same], after.keys[same]) &&
    isSameEntry(before.keys[same], before.values[same], after.values[same])
  )
    same++;
  if (same === before.keys.length && same === after.keys.length) return;

  const path = pathOf(record);
  const left = new Map(before.keys.map((key, index) => [key, before.values[index]]));
  for (const [index, key] of after.keys.entries()) {
    const value = after.values[index];
    if (!left.has(key) || !isSameEntry(key, left.get(key), value))
      changes.push({ path, key, action: 'set', value, was: gistOf(left.get(key)) });
    left.delete(key);
  }
  for (const key of left.keys())
    changes.push({ path, key, action: 'delete', value: undefined, was: gistOf(left.get(key)) });
}

module.exports = { ChangeFinder, changedApp, sureLinker };
