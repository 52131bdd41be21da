'use strict';

// The cure that moves one function: `Nexus.task`.

const { isFunction } = require('../../syntax/parse.js');
const { timeOf } = require('../findings.js');
const { shortPlace } = require('../places.js');
const { awaitCalls, callBetween, callsToAwait } = require('./calls.js');
const { changesParameter } = require('./changes.js');
const { contains, definitionOf } = require('./definitions.js');
const { Edits } = require('./edits.js');
const { needsOf } = require('./needs.js');
const { calleeName } = require('./source.js');

/** @import { Finding } from '../findings.js' */
/** @import { Code } from './definitions.js' */
/** @import { Advice } from './index.js' */
/** @import { Node, Project } from './source.js' */

/** A task has to take this share of the time along, or the block would remain. */
const MIN_SHARE = 0.8;

/** @param {Node} argument */
function canBeCopied(argument) {
  return !isFunction(argument) && !/^_?(req|request|res|response|next)$/.test(argument.name);
}

/**
 * @param {Code} call
 * @returns {Node | undefined} The statement that declares what it calls, if that is at the top level.
 */
function declarationOf({ source, node: { callee } }) {
  const binding = source.bindingOf(callee.object ?? callee);
  if (binding?.scope !== source.topScope) return undefined;
  return source.around(binding.identifier, (node) => source.parentOf(node) === source.program);
}

/**
 * A task changes only its own copies. A call whose result is dropped is made for some effect.
 * @param {Project} project
 * @param {Code} call
 * @param {Code} fn
 */
function mayChangeArguments(project, { source, node }, fn) {
  const isDropped = source.parentOf(node).type === 'ExpressionStatement';
  return node.arguments.some(
    (/** @type {Node} */ { type }, /** @type {number} */ index) =>
      type !== 'Literal' && (isDropped || changesParameter(project, fn, index)),
  );
}

/**
 * Moves the outermost function that holds the time and needs nothing of the main thread's.
 * @param {Project} project
 * @param {Finding} finding
 * @returns {(Advice & { name: string }) | undefined}
 */
function moveFunction(project, { stacks }) {
  const frames = stacks[0]?.frames ?? [];
  for (let index = frames.length - 1; index > 0; index--) {
    const call = frames[index].isAwaiting
      ? undefined
      : callBetween(project, frames[index], frames[index - 1]);
    const declaration = call && declarationOf(call);
    if (!call || !declaration || !call.node.arguments.every(canBeCopied)) continue;
    const { source, node } = call;
    const fn = definitionOf(project, source, node.callee);
    if (!fn || !isFunction(fn.node) || source.around(node, (each) => each === fn.node)) continue;
    if (fn.source.within(fn.node).some(({ type }) => type === 'ThisExpression')) continue;
    if (mayChangeArguments(project, call, fn)) continue;
    const held = stacks.filter((stack) => stack.frames.some((frame) => contains(fn, frame)));
    const needs = needsOf(project, source, [{ source, node: node.callee }]);
    const calls = callsToAwait(project, call, frames.slice(index));
    if (
      !calls ||
      timeOf(held) < MIN_SHARE * timeOf(stacks) ||
      needs.some(({ kind }) => kind === 'onMain')
    )
      continue;

    const name = source.textOf(node.callee);
    const taskName = `${calleeName(node)}Task`;
    const edits = new Edits();
    edits.importNexus(source);
    edits.declare(source, `const ${taskName} = warmed(Nexus.task(${name}));`, declaration);
    edits.replace(source, node.callee, taskName);
    for (const need of needs) need.edit?.(edits);
    const notes = awaitCalls(edits, calls);
    return {
      name,
      summary: `Put Nexus.task around ${name} (${shortPlace(fn.source.placeOf(fn.node))}), and await it. Its arguments and its result are copied.`,
      edits: edits.list(),
      needs: [...needs.map(({ text }) => text), ...notes],
    };
  }
  return undefined;
}

module.exports = { moveFunction };
