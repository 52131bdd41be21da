'use strict';

// Finds the line that registers a route, such as `router.get('/:id', auth, show)`, and which of its
// arguments holds the time.

const { isFunction } = require('../../syntax/parse.js');
const { timeOf } = require('../findings.js');
const { contains, definitionOf, importOf, unwrap } = require('./definitions.js');
const { calleeName } = require('./source.js');

/** @import { Finding } from '../findings.js' */
/** @import { Code } from './definitions.js' */
/** @import { Node, Project, Source } from './source.js' */

/**
 * @typedef {object} Registration
 * @property {Source} source
 * @property {Node} call
 * @property {Node} argument The one to move.
 * @property {Code[]} functions The app's functions that the argument stands for.
 * @property {boolean} isMiddleware Whether other handlers follow it.
 * @property {boolean} isMoved Whether `Nexus.route` is around it already.
 */

const PARSERS = ['json', 'text', 'raw', 'urlencoded'];

/**
 * The functions of an argument, also inside a wrapper such as `asyncHandler(show)`.
 * @param {Project} project
 * @param {Source} source
 * @param {Node} argument
 * @returns {Code[]}
 */
function functionsOf(project, source, argument, depth = 0) {
  const node = unwrap(argument);
  const code = definitionOf(project, source, node);
  const own = code && isFunction(code.node) ? [code] : [];
  if (depth > 2) return own;
  const variable = source.bindingOf(node)?.node;
  const wrapper = [{ source, node }, { source, node: unwrap(variable?.init) }, code].find(
    (each) => each?.node?.arguments ?? each?.node?.elements,
  );
  if (!wrapper) return own;
  /** @type {Node[]} */
  const inner = wrapper.node.arguments ?? wrapper.node.elements;
  return [
    ...inner.flatMap((each) => (each ? functionsOf(project, wrapper.source, each, depth + 1) : [])),
    ...own,
  ];
}

/**
 * Whether an argument is made by `Nexus.route`, also inside a wrapper such as `warmed(…)`.
 * @param {Project} project
 * @param {Source} source
 * @param {Node} argument
 * @returns {boolean}
 */
function isNexusRoute(project, source, argument, depth = 0) {
  const variable = source.bindingOf(unwrap(argument))?.node;
  const candidates = [
    { source, node: unwrap(argument) },
    { source, node: unwrap(variable?.init) },
    definitionOf(project, source, argument),
  ];
  return candidates.some((code) => {
    if (code?.node?.type !== 'CallExpression') return false;
    const { callee, arguments: inner } = code.node;
    const imported = importOf(code.source, callee.object ?? callee);
    if (imported?.specifier === 'nexus-parallel')
      return (callee.object ? calleeName(code.node) : imported.name) === 'route';
    return depth < 2 && inner.length > 0 && isNexusRoute(project, code.source, inner[0], depth + 1);
  });
}

/**
 * @param {Project} project
 * @param {Source} source
 * @param {Node} argument
 * @returns {Code | undefined} The call, if the argument is one of Express's body parsers.
 */
function bodyParserOf(project, source, argument) {
  const code = definitionOf(project, source, argument);
  if (code?.node.type !== 'CallExpression' || !PARSERS.includes(calleeName(code.node)))
    return undefined;
  const { callee } = code.node;
  const specifier = importOf(code.source, callee.object ?? callee)?.specifier ?? '';
  return /express|body-parser/.test(specifier) ? code : undefined;
}

/**
 * @param {Node} call
 * @returns {{ path: Node | undefined, handlers: Node[] }}
 */
function splitArguments(call) {
  // In `router.route('/a').get(show).put(change)`, the path is at the start of the chain.
  for (let link = call.callee.object; link?.type === 'CallExpression'; link = link.callee.object) {
    if (calleeName(link) === 'route') return { path: link.arguments[0], handlers: call.arguments };
  }
  const [first, ...rest] = call.arguments;
  const hasPath = calleeName(call) !== 'use' || /Literal$/.test(first?.type);
  return hasPath ? { path: first, handlers: rest } : { path: undefined, handlers: call.arguments };
}

/**
 * @param {Source} source
 * @param {string[]} methods
 */
function callsOf(source, methods) {
  return source.nodes.filter(
    (node) =>
      node.type === 'CallExpression' && node.callee.object && methods.includes(calleeName(node)),
  );
}

/**
 * @param {Project} project
 * @param {Source} source
 * @param {Node | undefined} path
 * @returns {string | undefined} Undefined if it is computed.
 */
function pathText(project, source, path) {
  const node = definitionOf(project, source, path)?.node;
  if (node?.type === 'Literal') return String(node.value);
  return node?.type === 'TemplateLiteral' && node.quasis.length === 1
    ? node.quasis[0].value.cooked
    : undefined;
}

/**
 * @param {Project} project
 * @param {Finding} finding
 * @returns {Registration | undefined} Undefined unless one line fits better than all others.
 */
function findRegistration(project, { route, path, stacks }) {
  if (route === null) return undefined;
  const method = route.split(' ')[0].toLowerCase().replace('head', 'get');
  const total = timeOf(stacks) || 1;
  const candidates = [];
  for (const source of project.sources()) {
    for (const call of callsOf(source, [method, 'all', 'use'])) {
      const isUse = calleeName(call) === 'use';
      const { path: pathNode, handlers } = splitArguments(call);
      const text = isUse ? undefined : pathText(project, source, pathNode);
      if (text !== undefined && text !== path) continue;
      for (const argument of handlers.filter(({ type }) => type !== 'SpreadElement')) {
        const functions = functionsOf(project, source, argument);
        const held = stacks.filter(({ frames }) =>
          frames.some((frame) => functions.some((fn) => contains(fn, frame))),
        );
        const isLast = argument === handlers.at(-1);
        // Work that a package does in later callbacks has no frame of the app's, only the path.
        const share = timeOf(held) / total;
        const isByPath = text !== undefined && isLast;
        if (!isByPath && share < 0.5) continue;
        const isMiddleware = !isLast || (isUse && path !== undefined);
        const score = share + (isByPath ? 0.4 : 0);
        const isMoved = isNexusRoute(project, source, argument);
        candidates.push({ source, call, argument, functions, isMiddleware, isMoved, score });
      }
    }
  }
  const [best, second] = candidates.sort((a, b) => b.score - a.score);
  return best?.score === second?.score ? undefined : best;
}

module.exports = { bodyParserOf, callsOf, findRegistration, splitArguments };
