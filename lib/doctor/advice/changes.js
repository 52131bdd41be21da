'use strict';

// Whether code changes an object. Such a change is lost between a thread and its copy.

const { isFunction, keyOf } = require('../../syntax/parse.js');
const { definitionOf } = require('./definitions.js');

/** @import { Code } from './definitions.js' */
/** @import { Node, Project, Source } from './source.js' */

const CHANGING_METHODS = /^(set|add|delete|clear|push|pop|shift|unshift|splice|sort|reverse|fill)$/;
const CHANGING_FUNCTIONS =
  /^(Object\.(assign|defineProperty)|Reflect\.set|\w+\.(merge|assign|set))$/;
/** How many calls deep an argument is followed. */
const MAX_DEPTH = 4;

/**
 * Whether one use of a variable changes it, or what it holds.
 * @param {Project} project
 * @param {Source} source
 * @param {Node} identifier
 * @returns {boolean}
 */
function isChange(project, source, identifier, depth = 0) {
  let target = identifier;
  while (source.parentOf(target).object === target) target = source.parentOf(target);
  const use = source.parentOf(target);
  if (use.type === 'AssignmentExpression') return use.left === target;
  if (use.type === 'UpdateExpression' || use.operator === 'delete') return true;
  if (use.type !== 'CallExpression') return false;
  if (use.callee === target) return CHANGING_METHODS.test(keyOf(target) ?? '');
  const index = use.arguments.indexOf(target);
  if (index === 0 && CHANGING_FUNCTIONS.test(source.textOf(use.callee))) return true;
  const callee = depth < MAX_DEPTH && definitionOf(project, source, use.callee);
  return Boolean(
    callee && isFunction(callee.node) && changesParameter(project, callee, index, depth + 1),
  );
}

/**
 * @param {Project} project
 * @param {Code} fn
 * @param {number} index
 */
function changesParameter(project, { source, node }, index, depth = 0) {
  const parameter = node.params[index];
  if (!parameter) return false;
  return source.within(node.body).some((each) => {
    const declared = source.bindingOf(each)?.identifier;
    if (!(declared?.start >= parameter.start && declared.end <= parameter.end)) return false;
    // Assigning to the parameter itself changes nothing of the caller's.
    const parent = source.parentOf(each);
    return (
      (parent.object === each || parent.type === 'CallExpression') &&
      isChange(project, source, each, depth)
    );
  });
}

module.exports = { changesParameter, isChange };
