'use strict';

// What a module's code changes. A variable that a task only reads is at risk if other functions change
// it: the main thread may call those, and a worker's instance of the module never hears of it.

const { BUILDING, CHANGING, MUTATING } = require('./names.js');
const { chainOf, ownKeysOf } = require('./terms.js');

/** @import { App } from './app.js' */
/** @import { Outline } from './outline.js' */
/** @import { Reach } from './reach.js' */
/** @import { Step, Term, Unit } from './terms.js' */

/**
 * What a step acts on. For a call such as `Object.assign(a, b)`, that is its first argument.
 * @param {Step} step
 */
function subjectOf({ type, subject, args }) {
  const { root, keys } = chainOf(subject);
  const name = keys.at(-1) ?? (root.type === 'variable' ? root.unit.name : '');
  const isStandard = root.type === 'global' && ['Object', 'Reflect'].includes(root.name);
  const isGeneric = BUILDING.test(name) || (MUTATING.has(name) && isStandard);
  return type === 'call' && isGeneric && args.length > 0 ? args[0] : subject;
}

/**
 * The variable of its own module that a step plainly changes, and the expression that leads to it.
 * @param {Outline} outline
 * @param {Step} step
 * @returns {{ unit: Unit, term: Term } | undefined}
 */
function writeOf({ exports }, step) {
  const { type, subject } = step;
  const method = type === 'call' && subject.type === 'member' ? (subject.key ?? '') : '';
  const term = subjectOf(step);
  if (type !== 'assign' && term === subject && !CHANGING.has(method)) return undefined;
  const { root } = chainOf(term);
  // TypeScript keeps an exported variable in `exports` alone.
  const unit = root.type === 'variable' ? root.unit : exports.get(ownKeysOf(term)?.[0] ?? '');
  const isImported = unit?.term && chainOf(unit.term).root.type === 'import';
  return unit?.isTop && !isImported ? { unit, term } : undefined;
}

/**
 * The variables that a task reads and that only other code changes.
 * @param {App} app
 * @param {Reach} reach The task's.
 * @returns {Map<Unit, Term[]>} Each with the expressions that change it.
 */
function changedElsewhere(app, reach) {
  /** @type {Map<Unit, Term[]>} */
  const writes = new Map();
  for (const file of new Set(reach.units.values())) {
    const outline = app.outline(file);
    for (const step of outline.functions.flatMap(({ steps }) => steps)) {
      const write = writeOf(outline, step);
      if (!write || !reach.units.has(write.unit)) continue;
      if (!writes.has(write.unit)) writes.set(write.unit, []);
      writes.get(write.unit)?.push(write.term);
    }
  }
  return notChangedBy(reach, writes);
}

/**
 * Leaves out the variables that some code changes.
 * @param {Reach} code
 * @param {Map<Unit, Term[]>} writes
 */
function notChangedBy(code, writes) {
  return new Map([...writes].filter(([, terms]) => !terms.some((term) => code.reads.has(term))));
}

module.exports = { changedElsewhere, notChangedBy, subjectOf, writeOf };
