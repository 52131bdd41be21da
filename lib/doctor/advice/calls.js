'use strict';

// Finds the calls that a stack's frames stand for, and makes them awaited.

const { isAppFile } = require('../../monitor/frames.js');
const { isFunction } = require('../../syntax/parse.js');
const { contains, definitionOf } = require('./definitions.js');
const { calleeName } = require('./source.js');

/** @import { Frame } from '../../monitor/frames.js' */
/** @import { Code } from './definitions.js' */
/** @import { Edits } from './edits.js' */
/** @import { Node, Project } from './source.js' */

const NEST_FILE = /[\\/]node_modules[\\/]@nestjs[\\/]core[\\/]/;

/** @param {Frame} frame Whether it is NestJS's, which awaits what a controller's method gives. */
function isNestFrame({ file }) {
  return NEST_FILE.test(file);
}

/**
 * The call on a frame's line that passes a test. Of several, it is the one nearest to the column.
 * @param {Project} project
 * @param {Frame} frame
 * @param {(call: Code) => unknown} test
 * @returns {Code | undefined}
 */
function callAt(project, { file, line, column }, test) {
  const source = isAppFile(file) ? project.source(file) : undefined;
  if (!source) return undefined;
  /** @param {Node} call */
  const nameAt = ({ callee }) => (callee.property ?? callee).loc.start;
  /** @param {Node} call */
  const distance = (call) => Math.abs(nameAt(call).column + 1 - column);
  return source.nodes
    .filter((node) => node.type === 'CallExpression' && nameAt(node).line === line)
    .sort((a, b) => distance(a) - distance(b))
    .map((node) => ({ source, node }))
    .find(test);
}

/**
 * The call by which one frame reached the next.
 * @param {Project} project
 * @param {Frame} caller
 * @param {Frame} callee
 */
function callBetween(project, caller, callee) {
  return callAt(project, caller, ({ source, node }) => {
    const target = definitionOf(project, source, node.callee);
    return target && isFunction(target.node)
      ? contains(target, callee)
      : calleeName(node) === callee.function;
  });
}

/**
 * Whether the name that a call uses is called, or passed to a call, anywhere else.
 * @param {Project} project
 * @param {Code} call
 */
function hasOtherCallers(project, { node }) {
  const name = calleeName(node);
  /** @param {Node} each */
  const isNamed = (each) => (each.property ?? each).name === name;
  return project
    .sources()
    .some(({ nodes }) =>
      nodes.some(
        (other) =>
          other !== node && other.callee && [other.callee, ...other.arguments].some(isNamed),
      ),
    );
}

/**
 * The calls that have to be awaited if one is: itself, and those further out up to a function
 * that is async already, or whose result nobody reads.
 * @param {Project} project
 * @param {Code} call
 * @param {Frame[]} frames From the one that makes the call, outwards.
 * @returns {Code[] | undefined} Undefined if a function on the way cannot be async.
 */
function callsToAwait(project, call, [frame, ...outer]) {
  const { source, node } = call;
  const fn = source.around(node, isFunction);
  if (fn?.async) return [call];
  const holder = fn && source.parentOf(fn);
  if (!fn || fn.generator || /^(get|set|constructor)$/.test(holder.kind)) return undefined;
  // The stack ends at Express's router, or goes on into Node for a timer or an event.
  const [caller] = outer;
  if (!caller || caller.isAwaiting || /^node:(internal\/timers|events)/.test(caller.file))
    return [call];
  if (isNestFrame(caller)) return [call];
  const next = callBetween(project, caller, frame);
  // Any other caller would get a promise, and take it for the result.
  const rest = next && !hasOtherCallers(project, next) && callsToAwait(project, next, outer);
  return rest ? [call, ...rest] : undefined;
}

/**
 * @param {Edits} edits
 * @param {Code[]} calls As `callsToAwait` gives them.
 * @returns {string[]} What the user has to look after.
 */
function awaitCalls(edits, calls) {
  const notes = [];
  for (const [index, { source, node }] of calls.entries()) {
    const parent = source.parentOf(node);
    const isOperand = parent.object === node || parent.callee === node || parent.operator === '**';
    // Without semicolons, a line that starts with a parenthesis continues the one before.
    const statement = source.around(node, ({ type }) => type === 'ExpressionStatement');
    const isListed =
      statement?.start === node.start && Array.isArray(source.parentOf(statement).body);
    const open = isListed ? ';(await ' : '(await ';
    if (parent.type !== 'AwaitExpression')
      edits.wrap(source, node, node, isOperand ? open : 'await ', isOperand ? ')' : '');
    const fn = source.around(node, isFunction);
    if (fn.async) continue;
    const holder = source.parentOf(fn);
    const start = holder.method || holder.type === 'MethodDefinition' ? holder.key : fn;
    edits.wrap(source, start, start, 'async ', '');
    const outer = calls[index + 1];
    if (outer)
      notes.push(
        `${calleeName(outer.node)} becomes async, so any caller that was not loaded has to await it too.`,
      );
    else
      notes.push('The function that awaits has to catch what fails: Express 4 and timers do not.');
  }
  return notes;
}

module.exports = { awaitCalls, callAt, callBetween, callsToAwait, isNestFrame };
