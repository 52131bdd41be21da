'use strict';

// Reads what some code uses from outside itself, and says what of that a worker would lack.

const { isFunction } = require('../../syntax/parse.js');
const { shortPlace } = require('../places.js');
const { isChange } = require('./changes.js');
const { definitionOf, importOf, requiredBy, returnedBy, unwrap } = require('./definitions.js');
const { calleeName } = require('./source.js');

/** @import { Binding } from '../../syntax/scopes.js' */
/** @import { Code } from './definitions.js' */
/** @import { Edits } from './edits.js' */
/** @import { Node, Project, Source } from './source.js' */

/**
 * @typedef {object} Need
 * @property {'setup' | 'onMain' | 'note'} kind Only `onMain` takes a change to the moved code.
 * @property {string} text
 * @property {(edits: Edits) => void} [edit]
 */

/** What makes a connection, a logger or the like, by the name of its class, function or package. */
const CONNECTION =
  /pool|client|connect|redis|knex|prisma|sequelize|drizzle|mongo|postgres|datasource|queue|cache|logger|pino|winston|bunyan|emitter|socket|:memory:/i;
const COPIED_CLASSES = /^(Map|Set|Date|RegExp|URL|\w*Array|Text(En|De)coder|Intl\.\w+)$/;
const CONFIGURING_METHODS = /^(set\w*|use|extend|config\w*|register\w*|locale|plugin|add\w+)$/;
/** Modules whose functions give plain data. */
const PLAIN_MODULES = /^(node:)?(fs|path|os|url|crypto|util)$/;

/**
 * Whether a function changes a variable, or what it holds.
 * @param {Project} project
 * @param {Source} source
 * @param {Binding} variable
 */
function isChangedAtRunTime(project, source, variable) {
  const home = source.around(variable.identifier, isFunction);
  return source
    .usesOf(variable)
    .some((use) => source.around(use, isFunction) !== home && isChange(project, source, use));
}

class Survey {
  /** @type {Need[]} */
  needs = [];
  /** @type {Set<unknown>} */
  #seen = new Set();
  #project;
  #home;

  /**
   * @param {Project} project
   * @param {Source} home The file with the move. A worker loads all others for itself.
   */
  constructor(project, home) {
    this.#project = project;
    this.#home = home;
  }

  /** @param {Code} code */
  visit({ source, node }) {
    if (this.#seen.has(node)) return;
    this.#seen.add(node);
    for (const identifier of source.within(node).filter(({ type }) => type === 'Identifier')) {
      const variable = source.bindingOf(identifier);
      const declared = variable?.identifier;
      if (!variable || !declared?.loc || (declared.start >= node.start && declared.end <= node.end))
        continue;
      const imported = importOf(source, identifier);
      if (imported?.specifier.startsWith('.')) this.#visitOwnImport(source, identifier);
      else if (this.#seen.has(variable)) continue;
      else if (imported) this.#visitPackage(source, variable, imported.specifier);
      else this.#visitVariable(source, variable);
    }
  }

  /**
   * @param {Source} source
   * @param {Node} identifier
   */
  #visitOwnImport(source, identifier) {
    const parent = source.parentOf(identifier);
    const whole = definitionOf(this.#project, source, identifier);
    const member = parent.object === identifier && definitionOf(this.#project, source, parent);
    const code = member && isFunction(member.node) ? member : whole;
    if (!code || code.node.type === 'Program') return;
    if (!/^(New|Call)Expression$/.test(code.node.type)) return this.visit(code);
    if (!this.#seen.has(code.node)) this.#noteConnection(code, identifier.name);
    this.#seen.add(code.node);
  }

  /**
   * @param {Code} code
   * @param {string} name
   */
  #noteConnection({ source, node }, name) {
    if (!this.#isConnection(source, node)) return;
    const place = shortPlace(source.placeOf(node));
    const text = `Each worker makes its own ${name} (${place}). To share the main thread's, use Nexus.onMain(${name}) in its place.`;
    this.needs.push({ kind: 'note', text });
  }

  /**
   * Looks for statements that configure a package, which a worker's copy of it would miss.
   * @param {Source} source
   * @param {Binding} variable
   * @param {string} specifier
   */
  #visitPackage(source, variable, specifier) {
    this.#seen.add(variable);
    if (source !== this.#home || /^(node:|express|nexus-parallel)/.test(specifier)) return;
    for (const identifier of source.usesOf(variable)) {
      const statement = source.around(identifier, ({ type }) =>
        /Statement|Declaration|Function/.test(type),
      );
      const { expression } = statement;
      if (source.parentOf(statement) !== source.program || statement.start !== identifier.start)
        continue;
      if (
        expression?.type !== 'AssignmentExpression' &&
        !(expression?.callee && CONFIGURING_METHODS.test(calleeName(expression)))
      )
        continue;
      this.needs.push({
        kind: 'setup',
        text: `${variable.name} is configured at ${shortPlace(source.placeOf(statement))}, so that line needs Nexus.setup, which repeats it on each worker.`,
        edit: (edits) => edits.wrap(source, expression, expression, 'Nexus.setup(() => { ', '; })'),
      });
    }
  }

  /**
   * @param {Source} source
   * @param {Binding} variable
   */
  #visitVariable(source, variable) {
    this.#seen.add(variable);
    const { name, kind, node } = variable;
    const subject = `${name} (${shortPlace(source.placeOf(variable.identifier))})`;
    if (kind === 'parameter') {
      // The arguments of a factory in another file were seen where it is called.
      if (source !== this.#home || this.#seen.has(node)) return;
      const text = `${subject} comes from a caller. Unless it is plain data, make it in Nexus.setup, or pass Nexus.onMain(${name}).`;
      return void this.needs.push({ kind: 'note', text });
    }
    if (node.type !== 'VariableDeclarator') return this.visit({ source, node });
    const value = unwrap(node.init);
    const isMade = /^(New|Call)Expression$/.test(value?.type) && !this.#isPlain(source, value);
    if (
      isMade &&
      /^Nexus\.|^(setup|onMain|task|offload|atomic|pool|route)$/.test(source.textOf(value.callee))
    )
      return;
    const isShared = isMade
      ? source === this.#home && this.#isConnection(source, value)
      : isChangedAtRunTime(this.#project, source, variable);
    if (isShared) {
      const text = `${subject} has to stay on the main thread, since ${isMade ? 'it is a live object' : 'it changes'}. Reach it through Nexus.onMain, and await those calls.`;
      this.needs.push({ kind: 'onMain', text });
    } else if (!isMade) {
      if (value) this.visit({ source, node: value });
      if (/^(Object|Array|New)Expression$/.test(value?.type)) {
        const text = `Each worker gets a copy of ${subject}. If anything changes it later, reach it through Nexus.onMain.`;
        this.needs.push({ kind: 'note', text });
      }
    } else if (!this.#visitFactory(source, value)) {
      if (source !== this.#home) return this.#noteConnection({ source, node: value }, name);
      const isAwaited = node.init.type === 'AwaitExpression';
      const start = isAwaited ? node.init.argument : node.init;
      this.needs.push({
        kind: 'setup',
        text: `${subject} cannot be copied to a worker, so it needs Nexus.setup, which makes one on each.`,
        edit: (edits) => edits.wrap(source, start, node.init, 'Nexus.setup(() => ', ')'),
      });
    }
  }

  /**
   * A function of the app's that returns functions or plain data needs no mark. Its arguments may.
   * @param {Source} source
   * @param {Node} call
   */
  #visitFactory(source, call) {
    const factory =
      call.type === 'CallExpression' && definitionOf(this.#project, source, call.callee);
    if (!factory || !isFunction(factory.node)) return false;
    const result = definitionOf(this.#project, factory.source, returnedBy(factory));
    if (
      !result ||
      (/^(New|Call)Expression$/.test(result.node.type) &&
        !this.#isPlain(result.source, result.node))
    )
      return false;
    this.#seen.add(factory.node);
    for (const node of call.arguments) this.visit({ source, node });
    return true;
  }

  /**
   * Whether a call gives data that can be copied, as `new Map()` or `rows.map(…)` does.
   * @param {Source} source
   * @param {Node} call
   */
  #isPlain(source, call) {
    if (call.type === 'NewExpression') return COPIED_CLASSES.test(source.textOf(call.callee));
    let root = call.callee;
    while (!requiredBy(root) && root.type !== 'NewExpression' && (root.object ?? root.callee))
      root = root.object ?? root.callee;
    const specifier = requiredBy(root) ?? importOf(source, root)?.specifier;
    // A literal or a global, such as `JSON`, is at the root.
    if (!specifier && !source.bindingOf(root)) return root.type !== 'NewExpression';
    if (specifier)
      return (
        PLAIN_MODULES.test(specifier) ||
        (/express|body-parser/.test(specifier) && root !== call.callee)
      );
    return /^(map|filter|slice|join|concat|flatMap|reduce|repeat|split|toString)$/.test(
      calleeName(call),
    );
  }

  /**
   * @param {Source} source
   * @param {Node} call
   */
  #isConnection(source, { callee, arguments: [first] }) {
    const specifier = importOf(source, callee.object ?? callee)?.specifier ?? '';
    return CONNECTION.test(
      `${source.textOf(callee)} ${specifier} ${first?.value === ':memory:' ? first.value : ''}`,
    );
  }
}

/**
 * @param {Project} project
 * @param {Source} home The file with the move.
 * @param {Code[]} codes What is to run on a worker.
 */
function needsOf(project, home, codes) {
  const survey = new Survey(project, home);
  for (const code of codes) survey.visit(code);
  return survey.needs;
}

module.exports = { needsOf };
