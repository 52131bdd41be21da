'use strict';

// Finds the declaration that each name in a syntax tree refers to, by the language's rules of scope.
// eslint-scope does this too, but loading it would hold the event loop longer than all the rest of a
// first capture. The tests use it as an oracle.

const { eachChild } = require('./parse.js');

/**
 * @typedef {object} Binding
 * @property {string} name
 * @property {'var' | 'let' | 'const' | 'using' | 'function' | 'class' | 'parameter' | 'import'} kind
 * @property {any} identifier
 * @property {any} node Its declarator, function, class or import specifier.
 * @property {any} [statement] The declaration around a declarator or a specifier.
 * @property {Scope} scope
 * @property {boolean} isAssigned Whether anything but its declaration writes to it.
 * @property {boolean} isRead
 */

/**
 * @typedef {object} Scope
 * @property {any} node
 * @property {Scope | undefined} parent
 * @property {boolean} holdsVars
 * @property {Map<string, Binding>} bindings
 */

/**
 * @typedef {object} Reference
 * @property {any} identifier
 * @property {any} parent The node around the identifier.
 * @property {Scope} scope
 * @property {boolean} isWrite
 * @property {Binding} [binding] Nothing if it is declared outside the tree.
 */

/**
 * @param {Scope | undefined} scope
 * @param {string} name
 */
function lookUp(scope, name) {
  for (let each = scope; each; each = each.parent) {
    const binding = each.bindings.get(name);
    if (binding) return binding;
  }
}

class Scopes {
  /** @type {Reference[]} In the order of the text. */
  references = [];
  /** @type {Scope} */
  top;
  /** @type {Scope} */
  #scope;
  #isStrict;

  /** @param {any} program */
  constructor(program) {
    this.top = { node: program, parent: undefined, holdsVars: true, bindings: new Map() };
    this.#scope = this.top;
    this.#isStrict = program.sourceType === 'module';
    this.#children(program);
    for (const reference of this.references) {
      reference.binding = lookUp(reference.scope, reference.identifier.name);
      if (reference.binding) reference.binding[reference.isWrite ? 'isAssigned' : 'isRead'] = true;
    }
  }

  /**
   * @param {any} node
   * @param {boolean} holdsVars
   * @param {() => void} visit
   */
  #within(node, holdsVars, visit) {
    const parent = this.#scope;
    this.#scope = { node, parent, holdsVars, bindings: new Map() };
    visit();
    this.#scope = parent;
  }

  /**
   * @param {any} identifier
   * @param {Binding['kind']} kind
   * @param {any} node
   * @param {any} [statement]
   */
  #declare(identifier, kind, node, statement) {
    let scope = this.#scope;
    // In sloppy code, a function that is declared in a block can be called outside it.
    const isHoisted =
      kind === 'var' ||
      (node.type === 'FunctionDeclaration' && kind === 'function' && !this.#isStrict);
    while (isHoisted && !scope.holdsVars && scope.parent) scope = scope.parent;
    const { name } = identifier;
    const earlier = scope.bindings.get(name);
    if (earlier) earlier.isAssigned = true;
    else
      scope.bindings.set(name, {
        name,
        kind,
        identifier,
        node,
        statement,
        scope,
        isRead: false,
        isAssigned: kind === 'function' && scope !== this.#scope,
      });
  }

  /**
   * @param {any} identifier
   * @param {any} parent
   * @param {boolean} isWrite
   */
  #refer(identifier, parent, isWrite) {
    this.references.push({ identifier, parent, scope: this.#scope, isWrite, binding: undefined });
  }

  /**
   * Visits what a declaration, a parameter or an assignment writes to.
   * @param {any} node
   * @param {(identifier: any) => void} write
   */
  #pattern(node, write) {
    if (node.type === 'Identifier') write(node);
    else if (node.type === 'RestElement') this.#pattern(node.argument, write);
    else if (node.type === 'ArrayPattern' || node.type === 'ObjectPattern')
      eachChild(node, (child) => this.#pattern(child, write));
    else if (node.type === 'Property') {
      if (node.computed) this.#visit(node.key, node);
      this.#pattern(node.value, write);
    } else if (node.type === 'AssignmentPattern') {
      this.#pattern(node.left, write);
      this.#visit(node.right, node);
    } else this.#visit(node, undefined);
  }

  /**
   * @param {any} target
   * @param {any} parent
   */
  #assign(target, parent) {
    this.#pattern(target, (identifier) => this.#refer(identifier, parent, true));
  }

  /** @param {any} node */
  #children(node) {
    eachChild(node, (child) => this.#visit(child, node));
  }

  /** @param {any} node */
  #function(node) {
    // Default values see the parameters, but not the variables of the body.
    this.#within(node, false, () => {
      for (const parameter of node.params)
        this.#pattern(parameter, (identifier) => this.#declare(identifier, 'parameter', node));
      if (node.type !== 'ArrowFunctionExpression' && !this.#scope.bindings.has('arguments'))
        this.#declare({ name: 'arguments' }, 'parameter', node);
      this.#within(node, true, () =>
        node.expression ? this.#visit(node.body, node) : this.#children(node.body),
      );
    });
  }

  /** @param {any} node */
  #class(node) {
    this.#within(node, false, () => {
      // Inside the class, its name is a constant of its own.
      if (node.id) this.#declare(node.id, 'class', node);
      if (node.superClass) this.#visit(node.superClass, node);
      this.#children(node.body);
    });
  }

  /**
   * @param {any} node
   * @param {any} parent
   * @returns {void}
   */
  #visit(node, parent) {
    switch (node.type) {
      case 'Identifier':
        return this.#refer(node, parent, false);
      case 'MemberExpression':
        this.#visit(node.object, node);
        return node.computed ? this.#visit(node.property, node) : undefined;
      case 'Property':
      case 'MethodDefinition':
        if (node.computed) this.#visit(node.key, node);
        return this.#visit(node.value, node);
      case 'PropertyDefinition':
        if (node.computed) this.#visit(node.key, node);
        return node.value
          ? this.#within(node, true, () => this.#visit(node.value, node))
          : undefined;
      case 'VariableDeclaration':
        for (const declarator of node.declarations) {
          const kind = node.kind.replace('await ', '');
          this.#pattern(declarator.id, (name) => this.#declare(name, kind, declarator, node));
          if (declarator.init) this.#visit(declarator.init, declarator);
        }
        return;
      case 'FunctionDeclaration':
        if (node.id) this.#declare(node.id, 'function', node);
        return this.#function(node);
      case 'FunctionExpression':
      case 'ArrowFunctionExpression':
        if (!node.id) return this.#function(node);
        return this.#within(node, false, () => {
          this.#declare(node.id, 'function', node);
          this.#function(node);
        });
      case 'ClassDeclaration':
        if (node.id) this.#declare(node.id, 'class', node);
        return this.#class(node);
      case 'ClassExpression':
        return this.#class(node);
      case 'AssignmentExpression':
        this.#assign(node.left, node);
        return this.#visit(node.right, node);
      case 'UpdateExpression':
        return this.#assign(node.argument, node);
      case 'ForInStatement':
      case 'ForOfStatement':
        return this.#within(node, false, () => {
          if (node.left.type === 'VariableDeclaration') this.#visit(node.left, node);
          else this.#assign(node.left, node);
          this.#visit(node.right, node);
          this.#visit(node.body, node);
        });
      case 'SwitchStatement':
        this.#visit(node.discriminant, node);
        return this.#within(node, false, () => {
          for (const each of node.cases) this.#children(each);
        });
      case 'BlockStatement':
      case 'ForStatement':
      case 'StaticBlock':
        return this.#within(node, node.type === 'StaticBlock', () => this.#children(node));
      case 'CatchClause':
        return this.#within(node, false, () => {
          if (node.param)
            this.#pattern(node.param, (name) => this.#declare(name, 'parameter', node));
          this.#visit(node.body, node);
        });
      case 'LabeledStatement':
        return this.#visit(node.body, node);
      case 'ImportDeclaration':
        for (const each of node.specifiers) this.#declare(each.local, 'import', each, node);
        return;
      case 'ExportNamedDeclaration':
        if (node.declaration) this.#visit(node.declaration, node);
        else if (!node.source)
          for (const each of node.specifiers) this.#refer(each.local, each, false);
        return;
      case 'ExportAllDeclaration':
      case 'BreakStatement':
      case 'ContinueStatement':
      case 'MetaProperty':
        return;
      default:
        return this.#children(node);
    }
  }
}

module.exports = { Scopes };
