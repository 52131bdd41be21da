'use strict';

// The bindings that an ES module gets from others. Node keeps no registry of ES modules, so the
// module's own text is the way to learn where a value came from.

const acorn = require('acorn');

/** @typedef {{ local: string, specifier: string, path: string[] }} Import */

/** @param {any} node An identifier or a string literal. */
const nameOf = (node) => node.name ?? node.value;

/**
 * @param {any} node
 * @returns {Import[]}
 */
function fromDeclaration(node) {
  return node.specifiers.map((/** @type {any} */ { type, local, imported }) => ({
    local: local.name,
    specifier: node.source.value,
    path: type === 'ImportNamespaceSpecifier' ? [] : [imported ? nameOf(imported) : 'default'],
  }));
}

/**
 * Reads `x = await import('y')`, `x = (await import('y')).z` and `{ x } = await import('y')`.
 * @param {any} declarator
 * @returns {Import[]}
 */
function fromDeclarator({ id, init }) {
  const isMember = init?.type === 'MemberExpression' && !init.computed;
  const call = (isMember ? init.object : init)?.argument;
  const specifier = call?.type === 'ImportExpression' && call.source.value;
  if (typeof specifier !== 'string') return [];
  const path = isMember ? [init.property.name] : [];
  if (id.type === 'Identifier') return [{ local: id.name, specifier, path }];
  return (id.properties ?? []).flatMap((/** @type {any} */ { key, value, computed }) =>
    value?.type === 'Identifier' && !computed
      ? [{ local: value.name, specifier, path: [...path, nameOf(key)] }]
      : [],
  );
}

/**
 * @param {string} source
 * @returns {Import[]}
 */
function importsOf(source) {
  return acorn
    .parse(source, { ecmaVersion: 'latest', sourceType: 'module' })
    .body.flatMap((statement) => {
      if (statement.type === 'ImportDeclaration') {
        // Imported JSON is plain data, and is copied like any other.
        return statement.attributes?.length ? [] : fromDeclaration(statement);
      }
      const node = statement.type === 'ExportNamedDeclaration' ? statement.declaration : statement;
      return node?.type === 'VariableDeclaration' && node.kind === 'const'
        ? node.declarations.flatMap(fromDeclarator)
        : [];
    });
}

module.exports = { importsOf };
