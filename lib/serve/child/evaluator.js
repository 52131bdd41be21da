'use strict';

// Works out what an expression in one of the app's files would give, without calling the app's code.
// It knows literals, variables that never change, the environment and the modules that have loaded.

const { keyOf, walk } = require('../../syntax/parse.js');

/** @import { Binding, Scopes } from '../../syntax/scopes.js' */

/** The value of an expression that would have to be run. */
const UNKNOWN = Symbol('unknown');
/** Of `process`, only the environment is the same in an instance as in a program of its own. */
const PROCESS = new Proxy({}, { get: (_, key) => (key === 'env' ? process.env : UNKNOWN) });
const CONVERSIONS = ['Number', 'String', 'parseInt'];
/** What tsc, esbuild and Babel put around a `require` that was an `import`. */
const INTEROP = /^_+(import(Default|Star)|toESM|interopRequire)/;

/** @type {(object: any, key: any) => unknown} */
function read(object, key) {
  try {
    return object === UNKNOWN || key === UNKNOWN ? UNKNOWN : object?.[key];
  } catch {
    return UNKNOWN;
  }
}

class Evaluator {
  /** @type {Map<any, Binding | undefined>} By identifier. */
  #bindings = new Map();
  /** @type {Map<Binding | undefined, unknown>} */
  #values = new Map();
  /** @type {any[]} The members that are assigned to. */
  #changed = [];
  #load;

  /**
   * @param {any} program
   * @param {Scopes} scopes
   * @param {unknown} exported What the file's module exports.
   * @param {(specifier: string, isImport: boolean) => unknown} load Gives a module that has loaded.
   */
  constructor(program, scopes, exported, load) {
    this.#load = load;
    for (const { identifier, binding } of scopes.references)
      this.#bindings.set(identifier, binding);
    /** @type {(binding: Binding | undefined, value: unknown) => unknown} */
    const know = (binding, value) => binding && value && this.#values.set(binding, value);
    /** @type {(node: any, value: unknown) => void} */
    const exportsAs = (node, value) => {
      if (node.type === 'AssignmentExpression') return exportsAs(node.right, value);
      know(this.#bindings.get(node), value);
      for (const each of node.properties ?? [])
        exportsAs(each.value ?? {}, read(value, keyOf(each)));
    };
    // The variables that the file exports have the values that its module shows.
    walk(program, (node) => {
      if (node.type === 'ExportDefaultDeclaration')
        exportsAs(node.declaration, read(exported, 'default'));
      if (node.type === 'ExportNamedDeclaration') {
        for (const { local, exported: as } of node.specifiers)
          exportsAs(local, read(exported, as.name));
        for (const { id } of node.declaration?.declarations ?? [])
          know(scopes.top.bindings.get(id.name), read(exported, id.name));
      }
      if (node.type !== 'AssignmentExpression' || node.left.type !== 'MemberExpression') return;
      const { object } = node.left;
      this.#changed.push(node.left);
      if (object.name === 'module' && keyOf(node.left) === 'exports')
        exportsAs(node.right, exported);
      else if ((object.name ?? keyOf(object)) === 'exports')
        exportsAs(node.right, read(exported, keyOf(node.left)));
    });
  }

  /**
   * @param {any} node
   * @returns {any}
   */
  evaluate(node) {
    switch (node?.type) {
      case undefined:
        return undefined;
      case 'Literal':
        return node.value;
      case 'TemplateLiteral':
        return node.expressions.length === 0 ? node.quasis[0].value.cooked : UNKNOWN;
      case 'ArrowFunctionExpression':
      case 'FunctionExpression':
        return () => {};
      case 'ChainExpression':
        return this.evaluate(node.expression);
      case 'Identifier':
        return this.#variable(node);
      case 'MemberExpression':
        return read(this.evaluate(node.object), keyOf(node) ?? this.evaluate(node.property));
      case 'ObjectExpression':
        return this.#object(node);
      case 'CallExpression':
        return this.#call(node);
      case 'LogicalExpression':
        return this.#logical(node);
      case 'ConditionalExpression': {
        const test = this.evaluate(node.test);
        return test === UNKNOWN ? UNKNOWN : this.evaluate(test ? node.consequent : node.alternate);
      }
      case 'UnaryExpression': {
        const value = this.evaluate(node.argument);
        if (value !== UNKNOWN && node.operator === '!') return !value;
        return typeof value === 'string' && node.operator === '+' ? Number(value) : UNKNOWN;
      }
      case 'BinaryExpression': {
        const [left, right] = [this.evaluate(node.left), this.evaluate(node.right)];
        const isStrict = /^[=!]==$/.test(node.operator) && left !== UNKNOWN && right !== UNKNOWN;
        return isStrict ? (left === right) === (node.operator === '===') : UNKNOWN;
      }
      default:
        return UNKNOWN;
    }
  }

  /** @param {any} node */
  #logical({ operator, left, right }) {
    const value = this.evaluate(left);
    if (value === UNKNOWN) return operator === '&&' && !this.evaluate(right) ? false : UNKNOWN;
    if (operator === '??') return value ?? this.evaluate(right);
    return operator === '&&' ? value && this.evaluate(right) : value || this.evaluate(right);
  }

  /** @param {any} node */
  #object(node) {
    /** @type {Record<string, unknown>} */
    const object = {};
    for (const each of node.properties) {
      const spread = each.argument && this.evaluate(each.argument);
      if (spread === UNKNOWN) return UNKNOWN;
      if (each.argument) Object.assign(object, spread);
      else object[String(keyOf(each))] = this.evaluate(each.value);
    }
    return object;
  }

  /** @param {any} node */
  #call({ callee, arguments: args }) {
    const name = callee.name ?? keyOf(callee) ?? '';
    // A server stands for the app that it serves.
    if (name === 'createServer') return args.length > 0 ? this.evaluate(args.at(-1)) : UNKNOWN;
    const value = args.length > 0 ? this.evaluate(args[0]) : UNKNOWN;
    if (value === UNKNOWN || name === 'freeze') return value;
    if (name === 'require' && typeof value === 'string') return this.#module(value, false);
    if (INTEROP.test(name)) return value?.__esModule ? value : { __proto__: value, default: value };
    const canConvert = CONVERSIONS.includes(name) && Object(value) !== value;
    return canConvert ? Reflect.get(globalThis, name)(value) : UNKNOWN;
  }

  /** @type {(specifier: string, isImport: boolean) => unknown} */
  #module(specifier, isImport) {
    const isProcess = /^(node:)?process$/.test(specifier);
    return isProcess ? { __proto__: PROCESS, default: PROCESS } : this.#load(specifier, isImport);
  }

  /** @param {any} identifier */
  #variable(identifier) {
    const binding = this.#bindings.get(identifier);
    if (!binding && identifier.name === 'undefined') return undefined;
    if (!binding) return identifier.name === 'process' ? PROCESS : UNKNOWN;
    if (!this.#values.has(binding)) {
      // This is what a declaration that refers to itself gets.
      this.#values.set(binding, UNKNOWN);
      if (!binding.isAssigned) this.#values.set(binding, this.#declared(binding));
    }
    return this.#values.get(binding);
  }

  /** @param {Binding} binding */
  #declared(binding) {
    const { kind, node, statement, identifier } = binding;
    if (kind === 'function') return () => {};
    if (kind === 'import') {
      const namespace = this.#module(statement.source.value, true);
      if (node.type === 'ImportNamespaceSpecifier') return namespace;
      return read(namespace, node.imported?.name ?? 'default');
    }
    if (!node.init) return UNKNOWN;
    const value = this.#destructure(node.id, this.evaluate(node.init), identifier);
    if (node.init.type !== 'ObjectExpression' || node.id !== identifier || value === UNKNOWN)
      return value;
    for (const member of this.#changed)
      if (this.#bindings.get(member.object) === binding) value[String(keyOf(member))] = UNKNOWN;
    return value;
  }

  /** @type {(pattern: any, value: unknown, identifier: any) => any} Gives what the identifier gets. */
  #destructure(pattern, value, identifier) {
    if (pattern === identifier) return value;
    if (pattern.type === 'AssignmentPattern') {
      const given = value === undefined ? this.evaluate(pattern.right) : value;
      return this.#destructure(pattern.left, given, identifier);
    }
    const property = pattern.properties?.find(
      (/** @type {any} */ each) => each.value && each.end > identifier.start,
    );
    if (!property) return UNKNOWN;
    return this.#destructure(property.value, read(value, keyOf(property) ?? UNKNOWN), identifier);
  }
}

module.exports = { Evaluator, UNKNOWN };
