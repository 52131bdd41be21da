'use strict';

// What a CommonJS file exports, as people write that and as compilers write `export`.

const { isFunction, keyOf } = require('./parse.js');

/**
 * The name is `*` for the whole module, and undefined for an object whose members are all exported.
 * @typedef {[name: string | undefined, value: any]} Export
 */

/** @param {any} node */
function isModuleExports(node) {
  return node?.object?.name === 'module' && keyOf(node) === 'exports';
}

/** @param {any} node */
function isExports(node) {
  return node?.name === 'exports' || isModuleExports(node);
}

/**
 * The name that `exports.a = …` or `module.exports.a = …` exports. That of the whole module is `*`.
 * @param {any} target
 */
function exportedName(target) {
  if (isModuleExports(target)) return '*';
  return isExports(target.object) ? keyOf(target) : undefined;
}

/**
 * @param {any} object
 * @returns {Export[]}
 */
function membersOf(object) {
  return object.type === 'ObjectExpression'
    ? object.properties.map((/** @type {any} */ each) => [keyOf(each), each.value ?? each.argument])
    : [[undefined, object]];
}

/**
 * @param {any} getter
 * @returns {any} The expression that it returns, if it does no more than that, or else itself.
 */
function returnedBy(getter) {
  if (!isFunction(getter)) return getter;
  if (getter.body.type !== 'BlockStatement') return getter.body;
  const [only, other] = getter.body.body;
  return (!other && only?.type === 'ReturnStatement' && only.argument) || getter;
}

/**
 * The variable in which esbuild gathers a file's exports. A bundle has one for each inner module too.
 * @param {any} program
 * @returns {string | undefined}
 */
function namespaceIn(program) {
  const assignment = program.body.find(
    (/** @type {any} */ { expression }) =>
      isModuleExports(expression?.left) && expression.right.callee?.name === '__toCommonJS',
  );
  return assignment?.expression.right.arguments[0]?.name;
}

/**
 * @param {any} call
 * @param {string | undefined} namespace
 * @returns {Export[] | undefined}
 */
function exportsOfCall({ callee, arguments: [first, second, ...rest] }, namespace) {
  const isOurs = isExports(first) || (namespace !== undefined && first?.name === namespace);
  const called = callee.name ?? keyOf(callee);
  switch (callee.object?.name === 'Object' ? `Object.${called}` : called) {
    case 'Object.assign':
      return isOurs ? [second ?? [], rest].flat().flatMap(membersOf) : undefined;
    case 'Object.defineProperty': {
      if (!isOurs || typeof second?.value !== 'string' || !rest[0]) return undefined;
      const { value, get = rest[0] } = Object.fromEntries(membersOf(rest[0]));
      return second.value === '__esModule' ? [] : [[second.value, value ?? returnedBy(get)]];
    }
    // esbuild and swc write a table of getters.
    case '__export':
    case '_export':
      return isOurs && second
        ? membersOf(second).map(([name, get]) => [name, returnedBy(get)])
        : undefined;
    // The rest are how esbuild, TypeScript, swc and Babel write `export * from`.
    case '__reExport':
      return isOurs && second ? [[undefined, second]] : undefined;
    case '__exportStar':
    case '_export_star':
      return isExports(second) ? [[undefined, first]] : undefined;
    case 'forEach': {
      const { callee: lister, arguments: [source] = [] } = callee.object ?? {};
      const [target, key] = first?.body?.body?.at(-1)?.expression?.arguments ?? [];
      const isCopy = isExports(target) && key?.name === first.params[0]?.name;
      return isCopy && source && keyOf(lister) === 'keys' ? [[undefined, source]] : undefined;
    }
  }
}

/**
 * @param {any} node An expression at a file's top level.
 * @param {string | undefined} namespace See `namespaceIn`.
 * @returns {Export[] | undefined} Nothing unless all that it does is to export.
 */
function exportsMadeBy(node, namespace) {
  if (node.type === 'CallExpression') return exportsOfCall(node, namespace);
  // `0 && (module.exports = { … })` never runs. It is a hint for Node.
  if (node.operator === '&&' && node.left.value === 0) return [];
  const name = node.type === 'AssignmentExpression' ? exportedName(node.left) : undefined;
  if (name === '*' && namespace !== undefined) return [];
  if (name === '*' && node.right.type === 'ObjectExpression') return membersOf(node.right);
  return name === undefined ? undefined : [[name, node.right]];
}

module.exports = { exportsMadeBy, namespaceIn, returnedBy };
