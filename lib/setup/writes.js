'use strict';

// Finds the top-level variables that a task only reads while other functions of their module change
// them. The main thread may call those functions, and a worker's instance of the module never hears of it.

const { CHANGING, MUTATING } = require('./names.js');
const { chainOf } = require('./terms.js');

/** @import { App } from './app.js' */
/** @import { Reach } from './reach.js' */
/** @import { Step, Term, Unit } from './terms.js' */

/**
 * The variable of its own module that a step plainly changes, and the expression that leads to it.
 * @param {Step} step
 * @returns {{ unit: Unit, term: Term } | undefined}
 */
function writeOf({ type, subject, args }) {
  const method = type === 'call' && subject.type === 'member' ? (subject.key ?? '') : '';
  const isThroughArgument = MUTATING.has(method) && chainOf(subject).root.type === 'global';
  const term = isThroughArgument ? args[0] : subject;
  if (!term || !(type === 'assign' || isThroughArgument || CHANGING.has(method))) return undefined;
  const { root } = chainOf(term);
  if (root.type !== 'variable' || !root.unit.isTop) return undefined;
  const isImported = root.unit.term && chainOf(root.unit.term).root.type === 'import';
  return isImported ? undefined : { unit: root.unit, term };
}

/**
 * @param {App} app
 * @param {Reach} reach The task's.
 * @param {Reach} [writers] The code whose changes do not count, since it runs on the worker.
 */
function changedElsewhere(app, reach, writers = reach) {
  const own = new Set([...writers.units.keys()].flatMap(({ reads }) => reads));
  const writes = [...new Set(reach.units.values())]
    .flatMap((file) => app.outline(file).functions)
    .flatMap(({ steps }) => steps.flatMap((step) => writeOf(step) ?? []));
  const changed = new Set(writes.map(({ unit }) => unit).filter((unit) => reach.units.has(unit)));
  for (const { unit, term } of writes) if (own.has(term)) changed.delete(unit);
  return changed;
}

module.exports = { changedElsewhere, writeOf };
