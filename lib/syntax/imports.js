'use strict';

// The top-level variables that a file gets from other modules. Node keeps no registry of ES modules,
// so a module's own text is the way to learn where a value came from.

const { isFunction, keyOf, walk } = require('./parse.js');

/**
 * @typedef {object} Import
 * @property {string} local
 * @property {'import' | 'require'} via
 * @property {string} specifier
 * @property {string[]} path
 */

/** What esbuild, TypeScript, Babel and swc put around a `require` that was an `import`. */
const INTEROP = [
  '__toESM',
  '__importDefault',
  '__importStar',
  '_interopRequireDefault',
  '_interopRequireWildcard',
  '_interop_require_default',
  '_interop_require_wildcard',
];

/** @param {any} fn Whether it is one of those helpers, which a minifier has renamed. */
function isInteropHelper(fn) {
  let isFound = false;
  if (isFunction(fn))
    walk(fn, (node) => {
      isFound ||= node.type === 'MemberExpression' && keyOf(node) === '__esModule';
    });
  return isFound;
}

/** @param {any} node Whether it is a call of `createRequire`. */
function isCreatedRequire(node) {
  // A compiler calls an imported function as `(0, module.createRequire)(…)`.
  const callee = node?.callee?.expressions?.at(-1) ?? node?.callee;
  return (callee?.name ?? callee?.property?.name) === 'createRequire';
}

/**
 * The call of `require` or the `import()` that an expression is.
 * @param {any} node
 * @param {(identifier: any) => any} [initOf] Gives the expression that a variable is declared with.
 * @returns {{ via: Import['via'], argument: any } | undefined}
 */
function loadIn(node, initOf) {
  if (node?.type === 'ImportExpression') return { via: 'import', argument: node.source };
  if (node?.type !== 'CallExpression' || node.arguments.length === 0) return undefined;
  if (node.callee.name === 'require' || isCreatedRequire(initOf?.(node.callee)))
    return { via: 'require', argument: node.arguments[0] };
  const isInterop =
    INTEROP.includes(node.callee.name ?? node.callee.property?.name) ||
    (node.arguments[0].callee?.name === 'require' && isInteropHelper(initOf?.(node.callee)));
  return isInterop ? loadIn(node.arguments[0], initOf) : undefined;
}

/**
 * The names that a pattern declares, each with the keys that lead to its value. In an assignment's
 * pattern they may be members too.
 * @param {any} pattern
 * @param {(string | undefined)[]} path Undefined is a step that the text does not tell.
 * @returns {[identifier: any, path: (string | undefined)[]][]}
 */
function namesIn(pattern, path = []) {
  switch (pattern?.type) {
    case 'Identifier':
    case 'MemberExpression':
      return [[pattern, path]];
    case 'ObjectPattern':
      return pattern.properties.flatMap((/** @type {any} */ each) =>
        namesIn(each.value ?? each.argument, [...path, keyOf(each)]),
      );
    case 'ArrayPattern':
      return pattern.elements.flatMap((/** @type {any} */ each) =>
        namesIn(each, [...path, undefined]),
      );
    default:
      return pattern ? namesIn(pattern.left ?? pattern.argument, path) : [];
  }
}

/**
 * The keys that lead from a module to what an import specifier names.
 * @param {any} specifier
 * @returns {string[]}
 */
function importedPath({ type, imported }) {
  return type === 'ImportNamespaceSpecifier'
    ? []
    : [imported?.name ?? imported?.value ?? 'default'];
}

/**
 * Reads `x = require('y')`, `x = (await import('y')).z`, `{ x } = require('y')` and the like.
 * @param {any} declarator
 * @returns {Import[]}
 */
function fromDeclarator({ id, init }) {
  const keys = [];
  let node = init;
  for (; node?.type === 'MemberExpression'; node = node.object) keys.unshift(keyOf(node));
  const isAwaited = node?.type === 'AwaitExpression';
  const load = loadIn(isAwaited ? node.argument : node);
  const specifier = load?.argument.value;
  if (!load || typeof specifier !== 'string' || isAwaited !== (load.via === 'import')) return [];
  return namesIn(id, keys).flatMap(([{ name }, path]) =>
    path.every((key) => key !== undefined) ? [{ local: name, via: load.via, specifier, path }] : [],
  );
}

/**
 * @param {any} program
 * @returns {Import[]}
 */
function importsOf(program) {
  return program.body.flatMap((/** @type {any} */ statement) => {
    if (statement.type === 'ImportDeclaration') {
      // Imported JSON is plain data, and is copied like any other.
      if (statement.attributes?.length) return [];
      return statement.specifiers.map((/** @type {any} */ each) => ({
        local: each.local.name,
        via: 'import',
        specifier: statement.source.value,
        path: importedPath(each),
      }));
    }
    const node = statement.type === 'ExportNamedDeclaration' ? statement.declaration : statement;
    const isFixed = node?.type === 'VariableDeclaration' && node.kind !== 'let';
    return isFixed ? node.declarations.flatMap(fromDeclarator) : [];
  });
}

/**
 * The members that a file reads of its imports.
 * @param {any} program
 * @param {readonly Import[]} imports
 */
function keysReadOf(program, imports) {
  const locals = new Set(imports.map(({ local }) => local));
  /** @type {Set<string | undefined>} */
  const keys = new Set(imports.map(({ path }) => path[0]));
  walk(program, (node) => {
    if (node.type === 'MemberExpression' && locals.has(node.object.name)) keys.add(keyOf(node));
  });
  return keys;
}

module.exports = { importedPath, importsOf, keysReadOf, loadIn, namesIn };
