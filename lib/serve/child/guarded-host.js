'use strict';

// An app often listens only `if (require.main === module)`, which is false in an instance. Its export
// is served then, and the host that the app would have asked for can only be read from its text.

const fs = require('node:fs');
const { parseFile, walk } = require('../../syntax/parse.js');

/** The ways in which a file asks whether it is the program, as `object.property`. */
const GUARDS = ['require.main', 'module.parent', 'import.meta.main', 'process.argv'];

/**
 * @param {any} node
 * @returns {string | undefined} A chain of plain property reads, such as `process.env.HOST`.
 */
function dottedName(node) {
  if (node.type === 'Identifier') return node.name;
  if (node.type === 'MetaProperty') return 'import.meta';
  if (node.type !== 'MemberExpression' || node.computed) return undefined;
  return `${dottedName(node.object)}.${node.property.name}`;
}

/**
 * The host that an argument of `listen` gives, as far as literals, constants and the environment say.
 * @param {any} node
 * @param {Map<string, any>} constants
 * @returns {unknown}
 */
function hostIn(node, constants) {
  if (!node) return undefined;
  if (node.type === 'Literal') return node.value;
  if (node.type === 'LogicalExpression' && node.operator !== '&&')
    return hostIn(node.left, constants) || hostIn(node.right, constants);
  if (node.type === 'ObjectExpression') {
    const property = node.properties.find((/** @type {any} */ { key }) => key?.name === 'host');
    return hostIn(property?.value, constants);
  }
  const name = dottedName(node) ?? '';
  if (name.startsWith('process.env.')) return process.env[name.slice('process.env.'.length)];
  const others = new Map(constants);
  others.delete(name);
  return hostIn(constants.get(name), others);
}

/**
 * @param {string} file
 * @returns {(string | undefined)[]} The host of each `listen` in a file that has such a guard.
 */
function guardedHosts(file) {
  // Under a transpiler, `app.js` may be only a name for `app.ts`.
  const program = fs.existsSync(file) && parseFile(fs.readFileSync(file, 'utf8'));
  /** @type {Map<string, any>} */
  const constants = new Map();
  /** @type {any[][]} */
  const listens = [];
  let hasGuard = false;
  if (!program) return [];
  walk(program, (node) => {
    hasGuard ||= node.type === 'MemberExpression' && GUARDS.includes(dottedName(node) ?? '');
    if (node.type === 'VariableDeclarator' && node.id.name) constants.set(node.id.name, node.init);
    if (node.type === 'CallExpression' && node.callee.property?.name === 'listen')
      listens.push(node.arguments);
  });
  return (hasGuard ? listens : []).map(([first, second]) => {
    const host = hostIn(first?.type === 'ObjectExpression' ? first : second, constants);
    return typeof host === 'string' ? host : undefined;
  });
}

module.exports = { guardedHosts };
