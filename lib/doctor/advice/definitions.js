'use strict';

// Follows an expression to the code that it stands for: through variables, imports, members and
// factories. It gives up, and never guesses, where only running the code would tell.

const { importedPath } = require('../../syntax/imports.js');
const { isFunction, keyOf } = require('../../syntax/parse.js');

/** @import { Frame } from '../../monitor/frames.js' */
/** @import { Node, Project, Source } from './source.js' */
/** @typedef {{ source: Source, node: Node }} Code A module is its `Program` node. */
/** @typedef {{ specifier: string, name?: string }} Import No name stands for the whole module. */

const MAX_STEPS = 24;
const WRAPPERS = /^(TSAsExpression|TSSatisfiesExpression|TSNonNullExpression|ChainExpression)$/;

/** @param {Node} node */
function unwrap(node) {
  let inner = node;
  while (WRAPPERS.test(inner?.type) || inner?.type === 'AwaitExpression') {
    inner = inner.expression ?? inner.argument;
  }
  return inner;
}

/**
 * @param {Node} node
 * @returns {string | undefined} The specifier, if it is a `require('…')`.
 */
function requiredBy(node) {
  const isRequire = node?.type === 'CallExpression' && node.callee.name === 'require';
  return isRequire && typeof node.arguments[0]?.value === 'string'
    ? node.arguments[0].value
    : undefined;
}

/**
 * What a variable imports, with `import` or with `require`.
 * @param {Source} source
 * @param {Node} identifier
 * @returns {Import | undefined}
 */
function importOf(source, identifier) {
  const binding = source.bindingOf(identifier);
  if (binding?.kind === 'import') {
    return { specifier: binding.statement.source.value, name: importedPath(binding.node)[0] };
  }
  if (binding?.node.type !== 'VariableDeclarator') return undefined;
  const init = unwrap(binding.node.init);
  const specifier = requiredBy(init) ?? requiredBy(init?.object);
  if (specifier === undefined) return undefined;
  const holder = source.parentOf(binding.identifier);
  if (holder.type === 'Property') return { specifier, name: keyOf(holder) };
  return { specifier, name: init.object && keyOf(init) };
}

/**
 * The value that a function returns, if it has one `return`.
 * @param {Code} fn
 */
function returnedBy({ source, node }) {
  if (node.expression) return node.body;
  const returns = source
    .within(node)
    .filter((each) => each.type === 'ReturnStatement' && source.around(each, isFunction) === node);
  return returns.length === 1 ? returns[0].argument : undefined;
}

/**
 * @param {Source} source
 * @param {string} name
 * @returns {Node | undefined} The expression or declaration that a module exports under a name.
 */
function exported(source, name) {
  for (const statement of source.program.body) {
    const { type, declaration, specifiers = [], expression } = statement;
    if (type === 'ExportDefaultDeclaration' && name === 'default') return declaration;
    if (type === 'ExportNamedDeclaration' && !statement.source) {
      if (declaration?.id?.name === name) return declaration;
      const found =
        declaration?.declarations?.find((/** @type {Node} */ each) => each.id.name === name)
          ?.init ??
        specifiers.find((/** @type {Node} */ each) => each.exported.name === name)?.local;
      if (found) return found;
    }
    const target = expression?.type === 'AssignmentExpression' && source.textOf(expression.left);
    const targets =
      name === 'default' ? ['module.exports'] : [`exports.${name}`, `module.exports.${name}`];
    if (target && targets.includes(target)) return expression.right;
  }
  return undefined;
}

class Resolver {
  #steps = 0;
  #project;

  /** @param {Project} project */
  constructor(project) {
    this.#project = project;
  }

  /**
   * @param {Source} source
   * @param {Node} given
   * @returns {Code | undefined}
   */
  resolve(source, given) {
    const node = unwrap(given);
    if (!node || ++this.#steps > MAX_STEPS) return undefined;
    if (node.type === 'Identifier') return this.#variable(source, node);
    if (node.type === 'MemberExpression') {
      return this.#member(this.resolve(source, node.object), keyOf(node));
    }
    if (node.type !== 'CallExpression') return { source, node };
    const specifier = requiredBy(node);
    if (specifier !== undefined) return this.#import(source, { specifier });
    if (node.callee.property?.name === 'bind') return this.resolve(source, node.callee.object);
    const callee = this.resolve(source, node.callee);
    const result =
      callee && isFunction(callee.node) && this.resolve(callee.source, returnedBy(callee));
    return result || { source, node };
  }

  /**
   * @param {Source} source
   * @param {Node} identifier
   */
  #variable(source, identifier) {
    const imported = importOf(source, identifier);
    if (imported) return this.#import(source, imported);
    const binding = source.bindingOf(identifier);
    if (!binding || binding.kind === 'parameter') return undefined;
    if (binding.node.type !== 'VariableDeclarator') return { source, node: binding.node };
    const value = this.resolve(source, binding.node.init);
    const holder = source.parentOf(binding.identifier);
    return holder.type === 'Property' ? this.#member(value, keyOf(holder)) : value;
  }

  /**
   * @param {Source} importer
   * @param {Import} imported
   */
  #import(importer, { specifier, name }) {
    const source = this.#project.imported(importer, specifier);
    if (!source) return undefined;
    const module = { source, node: source.program };
    if (name !== undefined) return this.#member(module, name);
    const isCommonJs = !source.program.body.some((/** @type {Node} */ { type }) =>
      type.startsWith('Export'),
    );
    return (isCommonJs && this.resolve(source, exported(source, 'default'))) || module;
  }

  /**
   * @param {Code | undefined} object
   * @param {string | undefined} key
   * @returns {Code | undefined}
   */
  #member(object, key) {
    if (!object || key === undefined) return undefined;
    const { source, node } = object;
    if (node.type === 'NewExpression') return this.#member(this.resolve(source, node.callee), key);
    if (node.type === 'Program') {
      const named = exported(source, key);
      if (named) return this.resolve(source, named);
      return this.#member(this.resolve(source, exported(source, 'default')), key);
    }
    /** @type {Node[]} */
    const members = node.properties ?? (node.type.startsWith('Class') ? node.body.body : []);
    return this.resolve(source, members.find((each) => keyOf(each) === key)?.value);
  }
}

/**
 * @param {Project} project
 * @param {Source} source
 * @param {Node} expression
 */
function definitionOf(project, source, expression) {
  return new Resolver(project).resolve(source, expression);
}

/**
 * @param {Code} code
 * @param {Frame} frame
 */
function contains({ source, node }, { file, line }) {
  return source.file === file && line >= node.loc.start.line && line <= node.loc.end.line;
}

module.exports = { contains, definitionOf, importOf, requiredBy, returnedBy, unwrap };
