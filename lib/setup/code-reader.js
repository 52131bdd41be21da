'use strict';

// Turns a file's statements and expressions into the terms and steps of its outline.

const { nameUsedBy } = require('../capture/patches.js');
const { loadIn, namesIn } = require('../syntax/imports.js');
const { eachChild, isFunction, isWaiting, keyOf } = require('../syntax/parse.js');
const { pathsToCompare } = require('./constants.js');
const { UNKNOWN, arrayOf, chainOf, memberOf, newUnit, ownKeysOf } = require('./terms.js');

/** @import { Binding, Scopes } from '../syntax/scopes.js' */
/** @import { Outline } from './outline.js' */
/** @import { Load, Loop, Range, Step, Term, Unit } from './terms.js' */

class CodeReader {
  /** @type {Map<any, Binding | undefined>} */
  #bindings = new Map();
  /** @type {Map<any, Unit>} By declaring identifier, which a class's two bindings share. */
  #units = new Map();
  /** @type {Term[]} The reads of the top-level declaration or statement that is being read. */
  #reads = [];
  /** @type {Range} */
  #statement = [0, 0];
  /** @type {Range | undefined} */
  #inner;
  /** @type {Term} */
  #self = UNKNOWN;
  /** @type {readonly Loop[]} */
  #loops = [];
  #function;
  #outline;
  #readExport;
  #top;

  /**
   * @param {Outline} outline
   * @param {Scopes} scopes
   * @param {(node: any) => Term | undefined} readExport Reads a top-level expression, if it exports.
   */
  constructor(outline, scopes, readExport) {
    this.#outline = outline;
    this.#function = outline.top;
    this.#readExport = readExport;
    this.#top = scopes.top;
    for (const { identifier, binding } of scopes.references)
      this.#bindings.set(identifier, binding);
    for (const [name, { identifier }] of scopes.top.bindings) {
      const unit = { ...newUnit(name), start: identifier.start };
      this.#units.set(identifier, unit);
      outline.variables.set(name, unit);
    }
  }

  /**
   * Starts on a top-level statement.
   * @param {any} statement
   * @returns {Term[]} What it refers to, once it has been read.
   */
  begin({ start, end }) {
    this.#statement = [start, end];
    this.#reads = [];
    return this.#reads;
  }

  /** @param {Term} term Something that the code which is being read refers to. */
  note(term) {
    this.#reads.push(term);
  }

  /** @param {any} identifier One that declares a variable. */
  unit(identifier) {
    const unit = this.#units.get(identifier) ?? newUnit(identifier.name, false);
    this.#units.set(identifier, unit);
    return unit;
  }

  /**
   * Reads something, and gives the steps that it takes as well.
   * @template T
   * @param {() => T} read
   * @returns {[T, Step[]]}
   */
  withSteps(read) {
    const { steps } = this.#function;
    const count = steps.length;
    return [read(), steps.slice(count)];
  }

  /**
   * Reads something, and keeps what it refers to apart from what the code around it does.
   * @template T
   * @param {() => T} read
   * @returns {[T, Term[]]}
   */
  withReads(read) {
    const [outer, reads] = [this.#reads, []];
    this.#reads = reads;
    const result = read();
    this.#reads = outer;
    return [result, reads];
  }

  /**
   * @param {Load['via']} via
   * @param {string} specifier
   * @param {boolean} isBare
   * @returns {Term}
   */
  load(via, specifier, isBare, isStatic = via === 'require') {
    const isEager = this.#function === this.#outline.top;
    this.#outline.loads.push({ via, specifier, isBare, isEager, isStatic, range: this.#statement });
    return { type: 'import', specifier };
  }

  /**
   * Reads a statement, or any other node whose value is of no interest.
   * @param {any} node
   * @param {boolean} [isExported] Whether `export` stands before it.
   */
  visit(node, isExported = false) {
    if (!/(Statement|Declaration)$/.test(node.type)) return void this.value(node);
    const outer = this.#statement;
    if (!isExported) this.#statement = [node.start, node.end];
    if (node.type === 'ExpressionStatement') this.value(node.expression, true);
    else if (node.type === 'VariableDeclaration')
      for (const each of node.declarations) this.#declare(each);
    else if (node.type === 'ForOfStatement' && node.left.declarations) this.#loop(node);
    else if (node.type === 'ReturnStatement' && node.argument) {
      const returned = this.value(node.argument);
      this.#function.returned ??= returned;
    } else if (node.id) this.value(node);
    else eachChild(node, (child) => this.visit(child));
    this.#statement = outer;
  }

  /** @param {any} statement */
  #loop({ left, right, body }) {
    const [outer, element] = [this.#loops, newUnit('', false)];
    const list = this.value(right);
    for (const [name, path] of namesIn(left.declarations[0].id))
      this.unit(name).term = memberOf({ type: 'variable', unit: element }, path);
    this.visit(left);
    this.#loops = [...outer, { element, list }];
    this.visit(body);
    this.#loops = outer;
  }

  /** @param {any} declarator */
  #declare({ id, init }) {
    const names = namesIn(id);
    const outer = this.#reads;
    const isTop = names.some(([name]) => this.#units.get(name)?.isTop);
    if (isTop) this.#reads = [];
    const [term, steps] = init ? this.withSteps(() => this.value(init)) : [];
    if (id.type !== 'Identifier') this.value(id);
    for (const [name, path] of names) {
      const unit = this.unit(name);
      unit.term ??= term && memberOf(term, path);
      if (unit.isTop) [unit.reads, unit.steps] = [this.#reads, steps ?? []];
      else unit.owner = this.#function;
      if (unit.isTop && init && !this.#top.bindings.get(unit.name)?.isAssigned)
        unit.compared = path.length > 0 ? [[]] : pathsToCompare(init);
    }
    this.#reads = outer;
  }

  /**
   * Reads an expression, and notes what it refers to.
   * @param {any} node
   * @param {boolean} [isDropped] Whether nothing uses its value.
   * @returns {Term}
   */
  value(node, isDropped = false) {
    const term = this.#term(node, isDropped);
    if (
      ['Identifier', 'MemberExpression', 'ThisExpression', 'ImportExpression'].includes(
        node.type,
      ) ||
      term.type === 'import'
    ) {
      const { root } = chainOf(term);
      const keys = root.type === 'global' && ownKeysOf(term);
      if (keys) this.#outline.ownKeys.add(keys[0]);
      if (
        root.type === 'variable'
          ? root.unit.isTop
          : ['import', 'global', 'this'].includes(root.type)
      )
        this.#reads.push(term);
    }
    return term;
  }

  /**
   * @param {any} node
   * @param {boolean} isDropped
   * @returns {Term}
   */
  #term(node, isDropped) {
    const load = loadIn(node, (callee) => this.#bindings.get(callee)?.node.init);
    if (load) return this.#dynamicLoad(load, isDropped);
    if (isFunction(node) || node.type.startsWith('Class')) return this.#definition(node);
    const exported = this.#function === this.#outline.top && this.#readExport(node);
    if (exported) return exported;
    this.#outline.members.add(nameUsedBy(node) ?? '');
    switch (node.type) {
      case 'Identifier': {
        if (!this.#bindings.has(node)) return UNKNOWN;
        const binding = this.#bindings.get(node);
        return binding
          ? { type: 'variable', unit: this.unit(binding.identifier) }
          : { type: 'global', name: node.name };
      }
      case 'Literal':
        return typeof node.value === 'string' ? { type: 'unknown', text: node.value } : UNKNOWN;
      case 'ThisExpression':
        return { type: 'this', owner: this.#self };
      case 'MemberExpression':
        if (node.computed) this.value(node.property);
        return memberOf(this.#term(node.object, false), [keyOf(node)]);
      case 'CallExpression':
      case 'NewExpression':
        return this.#call(node, isDropped);
      case 'AssignmentExpression':
        return this.#assign(node.left, node.right, node.operator);
      case 'UpdateExpression':
        return this.#assign(node.argument, undefined);
      case 'UnaryExpression':
        if (node.operator === 'delete') this.#assign(node.argument, undefined);
        else this.value(node.argument, node.operator === 'void');
        return UNKNOWN;
      case 'AwaitExpression':
      case 'ChainExpression':
        return this.value(node.argument ?? node.expression, isDropped);
      case 'SequenceExpression':
        for (const each of node.expressions.slice(0, -1)) this.value(each, true);
        return this.value(node.expressions.at(-1), isDropped);
      case 'LogicalExpression':
      case 'ConditionalExpression': {
        if (node.test) this.value(node.test);
        const first = this.value(node.left ?? node.consequent, isDropped && !node.left);
        const second = this.value(node.right ?? node.alternate, isDropped);
        return first.type === 'unknown' || node.operator === '&&' ? second : first;
      }
      case 'ArrayExpression':
        return arrayOf(
          node.elements
            .filter(Boolean)
            .map((/** @type {any} */ each) => this.value(each, isDropped)),
        );
      case 'ObjectExpression':
        return this.#members(
          node.properties,
          node.properties.some((/** @type {any} */ each) => each.argument),
        );
      default:
        eachChild(node, (child) => this.visit(child));
        return UNKNOWN;
    }
  }

  /**
   * @param {NonNullable<ReturnType<typeof loadIn>>} load
   * @param {boolean} isDropped
   * @returns {Term}
   */
  #dynamicLoad({ via, argument }, isDropped) {
    const isLiteral = typeof argument.value === 'string';
    this.value(argument);
    if (!isLiteral) this.#outline.computedLoads.add(via);
    // The start of `pkg/locale/${name}` tells the package.
    const start = argument.quasis?.[0].value.cooked ?? argument.left?.value;
    if (!isLiteral && !(typeof start === 'string' && /^[^./].*\//.test(start))) return UNKNOWN;
    /** @type {Term} */
    const term = isLiteral
      ? this.load(via, argument.value, false)
      : { type: 'import', specifier: start };
    if (isDropped) this.#step('load', term, [], true);
    return term;
  }

  /**
   * @param {Step['type']} type
   * @param {Term} subject
   * @param {Term[]} args
   * @param {boolean} isDropped
   * @param {Step[]} [before]
   */
  #step(type, subject, args, isDropped, before = []) {
    this.#function.steps.push({
      type,
      subject,
      args,
      before,
      isDropped,
      range: this.#statement,
      inner: this.#inner,
      loops: this.#loops,
    });
  }

  /**
   * @param {any} node
   * @param {boolean} isDropped
   * @returns {Term}
   */
  #call(node, isDropped) {
    const key = node.callee.type === 'MemberExpression' ? keyOf(node.callee) : undefined;
    const [first] = node.arguments;
    // esbuild's helper only gives a function or class its name, and returns it.
    if (node.callee.name === '__name' && first) return isDropped ? UNKNOWN : this.value(first);
    // To wait for a result is not to use it.
    const isOnlyWaiting = isWaiting(node) && (key !== 'then' || first?.params?.length === 0);
    const callee = isOnlyWaiting
      ? memberOf(this.value(node.callee.object, isDropped), [key])
      : this.value(node.callee);
    // What is given to `Nexus.onMain` is used on the main thread alone.
    const reads = this.#reads;
    if ((key ?? node.callee.name) === 'onMain') this.#reads = [];
    const isGathering = node.callee.object?.name === 'Promise' && key?.startsWith('all');
    const args = node.arguments.map((/** @type {any} */ each) =>
      this.value(each, isGathering && isDropped),
    );
    this.#reads = reads;
    const isNew = node.type === 'NewExpression';
    this.#step(isNew ? 'new' : 'call', callee, args, isDropped);
    return { type: 'call', callee, args, isNew, start: (node.callee.property ?? node).start };
  }

  /**
   * @param {any} target
   * @param {any} source
   * @param {string} [operator]
   * @returns {Term}
   */
  #assign(target, source, operator) {
    const [value, before] = this.withSteps(() => (source ? this.value(source) : UNKNOWN));
    // To give a field a value is not to read it.
    const isField =
      operator === '=' && target.object?.type === 'ThisExpression' && !target.computed;
    const subject = isField ? this.#term(target, false) : this.value(target);
    if (target.type.endsWith('Pattern'))
      for (const [each] of namesIn(target)) this.#assign(each, undefined);
    if (subject.type === 'variable' && value.type !== 'unknown') subject.unit.term ??= value;
    // A field that is given a module, as in `this.parser = marked`, leads to that module.
    const owner =
      subject.type === 'member' && subject.object.type === 'this' && subject.object.owner;
    if (owner && owner.type === 'object' && value.type === 'variable' && value.unit.isTop)
      owner.members.set(subject.key, value);
    this.#step('assign', subject, [value], true, before);
    // The result is another name for the field, or for a target that is filled if it is empty.
    const isLazy = operator === '??=' || operator === '||=';
    return isField || (isLazy && value.type === 'call' && value.isNew) ? subject : value;
  }

  /**
   * Reads an object's properties or a class's members.
   * @param {any[]} nodes
   * @param {boolean} isOpen Whether it also gets members from a class above it or from a spread.
   * @returns {Term}
   */
  #members(nodes, isOpen) {
    const [outer, members, methodOf, fields] = [this.#self, new Map(), new Map(), new Map()];
    /** @type {Term} */
    const term = { type: 'object', members, methodOf, fields, isOpen };
    for (const each of nodes) {
      this.#self = outer;
      if (each.computed) this.value(each.key);
      const node = each.type === 'StaticBlock' ? each : (each.value ?? each.argument);
      // In an object literal, only a method has a `this` of its own.
      const isLiteral = each.type === 'Property' || each.type === 'SpreadElement';
      this.#self = isLiteral && node?.type !== 'FunctionExpression' ? outer : term;
      const [key, count] = [keyOf(each), this.#reads.length];
      const [value, steps] = node ? this.withSteps(() => this.value(node)) : [];
      if (value) members.set(key, value);
      if (steps?.length) fields.set(key, steps);
      if (isFunction(node) && key !== undefined && key !== 'constructor')
        for (const read of this.#reads.slice(count)) methodOf.set(read, key);
    }
    this.#self = outer;
    return term;
  }

  /**
   * @param {string} name
   * @param {any} node Its declaration, which is not a statement of its own if it is exported.
   */
  #isDead(name, node) {
    return !this.#top.bindings.get(name)?.isRead && this.#statement[0] === node.start;
  }

  /**
   * Reads a function or a class.
   * @param {any} node
   * @returns {Term}
   */
  #definition(node) {
    const unit = node.id && this.unit(node.id);
    const [reads, outer, inner, loops] = [this.#reads, this.#function, this.#inner, this.#loops];
    if (unit?.isTop) this.#reads = unit.reads;
    else if (unit) unit.owner = outer;
    /** @type {Term} */
    let term;
    if (isFunction(node)) {
      const parameters = node.params.map((/** @type {any} */ each) =>
        namesIn(each).map(([id, path]) => [this.unit(id), path]),
      );
      term = {
        type: 'function',
        parameters,
        steps: [],
        returned: undefined,
        range: [node.start, node.end],
      };
      [this.#function, this.#loops] = [term, []];
      for (const [parameter] of parameters.flat()) parameter.owner = term;
      if (!(unit?.isTop && this.#isDead(unit.name, node))) this.#outline.functions.push(term);
      for (const each of node.params) if (each.type !== 'Identifier') this.value(each);
      this.#inner = node.expression ? [node.body.start, node.body.end] : undefined;
      // What a callback's only expression gives is mostly dropped. Its callers tell.
      if (node.expression) term.returned = this.value(node.body);
      else this.visit(node.body);
    } else {
      if (node.superClass) this.value(node.superClass);
      const [object, steps] = this.withSteps(() =>
        this.#members(node.body.body, Boolean(node.superClass)),
      );
      term = Object.assign(object, { range: [node.start, node.end] });
      if (unit) unit.steps = steps;
    }
    this.#outline.definitions.set(node.start, term);
    [this.#reads, this.#function, this.#inner, this.#loops] = [reads, outer, inner, loops];
    if (!unit) return term;
    unit.term = term;
    return { type: 'variable', unit };
  }
}

module.exports = { CodeReader };
