'use strict';

// Finds the classes that a task gets as copies although it relies on their decorators. A compiler
// applies decorators in a statement after the class, and they file what they know under the class's
// identity. A copy has neither, so class-transformer's `@Exclude()` would hide nothing there.

const { Reach } = require('./reach.js');
const { chainOf } = require('./terms.js');
const { NO_CONTEXT, Tracer } = require('./tracer.js');

/** @import { App } from './app.js' */
/** @import { Needs, Task } from './needs.js' */
/** @import { Spot } from './start-up.js' */
/** @import { Term, Unit } from './terms.js' */

/** These hold the compilers' own helpers, which stand among the decorators. */
const HELPERS = ['tslib', '@swc/helpers'];

/** @param {Unit} unit Whether it is a collection or an instance, which a decorator could fill. */
function isRegistry({ name, term }) {
  if (!name || !term) return false;
  return term.type === 'call' ? term.isNew : term.type === 'unknown' || term.type === 'object';
}

/**
 * Whether a task shares a package or a registry with a decorator.
 * @param {App} app
 * @param {Task} task
 * @param {Needs} needs
 * @param {string} file
 * @param {Term} decorator
 */
function isReliedOn(app, task, needs, file, decorator) {
  const reach = new Reach(app);
  reach.addTerm(file, decorator.type === 'call' ? decorator.callee : decorator);
  const packages = [...reach.packages, new Tracer(app).trace(file, decorator, NO_CONTEXT).package];
  return (
    packages.some((name) => !HELPERS.includes(name ?? '') && needs.usesPackage(name)) ||
    [...reach.units.keys()].some((unit) => isRegistry(unit) && task.reach.units.has(unit))
  );
}

/**
 * TypeScript, swc and esbuild all write `helper([decorators], Class.prototype, 'key')`, or the same
 * with the class itself.
 * @param {App} app
 * @param {Task} task
 * @param {Needs} needs
 * @returns {(Spot & { className: string })[]} The place of each class.
 */
function findDecoratedCopies(app, task, needs) {
  const tracer = new Tracer(app);
  /** @type {Map<Term, Spot & { className: string }>} */
  const found = new Map();
  for (const file of new Set(task.copied.values())) {
    const { top, functions } = app.outline(file);
    for (const { type, args } of [top, ...functions].flatMap(({ steps }) => steps)) {
      const [list, target] = args;
      if (type !== 'call' || list?.type !== 'unknown' || !list.items || !target) continue;
      const { root, keys } = chainOf(target);
      if (root.type !== 'variable' || keys.some((key) => key !== 'prototype')) continue;
      const term = tracer.trace(file, root, NO_CONTEXT).code?.term;
      if (!term || !('range' in term && term.range) || !task.copied.has(term) || found.has(term))
        continue;
      if (
        task.readsMetadata ||
        list.items.some((each) => isReliedOn(app, task, needs, file, each))
      ) {
        const [start] = term.range;
        found.set(term, { file, range: [start, start], className: root.unit.name });
      }
    }
  }
  return [...found.values()];
}

module.exports = { findDecoratedCopies };
