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
 * @param {App} app
 * @param {Reach} reach The task's.
 * @param {Reach} [writers] The code whose changes do not count, since it runs on the worker.
 */
function changedElsewhere(app, reach, writers = reach) {
  const writes = [...new Set(reach.units.values())]
    .map((file) => app.outline(file))
    .flatMap((outline) =>
      outline.functions.flatMap(({ steps }) =>
        steps.flatMap((step) => writeOf(outline, step) ?? []),
      ),
    );
  const changed = new Set(writes.map(({ unit }) => unit).filter((unit) => reach.units.has(unit)));
  for (const { unit, term } of writes) if (writers.reads.has(term)) changed.delete(unit);
  return changed;
}

module.exports = { changedElsewhere, subjectOf, writeOf };
