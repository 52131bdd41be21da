'use strict';

// Fills in an outline from a file's top level: what it imports and exports, and its other statements.

const { exportsMadeBy, namespaceIn } = require('../syntax/exports.js');
const { importedPath, loadIn, namesIn } = require('../syntax/imports.js');
const { Scopes } = require('../syntax/scopes.js');
const { CodeReader } = require('./code-reader.js');
const { pathsToCompare } = require('./constants.js');
const { UNKNOWN, memberOf, newUnit } = require('./terms.js');
const { subjectOf } = require('./writes.js');

/** @import { Export } from '../syntax/exports.js' */
/** @import { Outline } from './outline.js' */
/** @import { Term } from './terms.js' */

class ModuleReader {
  #code;
  #outline;
  #program;
  #top;

  /**
   * @param {Outline} outline
   * @param {any} program
   */
  constructor(outline, program) {
    const scopes = new Scopes(program);
    const namespace = namespaceIn(program);
    this.#code = new CodeReader(outline, scopes, (node) => {
      const exported = exportsMadeBy(node, namespace);
      return exported && this.#exportAll(exported);
    });
    this.#outline = outline;
    this.#program = program;
    this.#top = scopes.top;
  }

  read() {
    for (const statement of this.#program.body) this.#topLevel(statement);
  }

  /** @param {any} node */
  #topLevel(node) {
    const outline = this.#outline;
    const reads = this.#code.begin(node);
    outline.isModule ||= /^(Import|Export)/.test(node.type);
    const from =
      node.source &&
      this.#code.load('import', node.source.value, node.specifiers?.length === 0, true);
    if (node.type === 'ImportDeclaration') {
      for (const each of node.specifiers)
        this.#code.unit(each.local).term = memberOf(from, importedPath(each));
    } else if (node.type === 'ExportAllDeclaration') {
      if (node.exported) this.#export(node.exported.name ?? node.exported.value, () => from);
      else outline.stars.push({ ...newUnit('*'), term: from });
    } else if (node.type === 'ExportNamedDeclaration') {
      if (node.declaration) this.#code.visit(node.declaration, true);
      const declared = (node.declaration?.declarations ?? [node.declaration]).flatMap(
        (/** @type {any} */ each) => namesIn(each?.id),
      );
      for (const [id] of declared)
        this.#export(id.name, () => ({ type: 'variable', unit: this.#code.unit(id) }));
      for (const { local, exported } of node.specifiers) {
        const read = () =>
          from ? memberOf(from, [local.name ?? local.value]) : this.#code.value(local);
        this.#export(exported.name ?? exported.value, read);
      }
    } else if (node.type === 'ExportDefaultDeclaration') {
      this.#export('default', () => this.#code.value(node.declaration), node.declaration);
    } else {
      const load = this.#bareLoad(node);
      if (typeof load?.argument.value === 'string')
        return void this.#code.load(load.via, load.argument.value, true);
      const [, steps] = this.#code.withSteps(() => this.#code.visit(node));
      for (const step of steps.filter(({ isDropped }) => isDropped))
        outline.statements.push({ ...newUnit(''), term: subjectOf(step), reads });
    }
  }

  /** @param {any} statement A transpiler gives a bare import a variable, which nothing reads. */
  #bareLoad({ expression, declarations: [only, other] = [] }) {
    const isUnread = only && !other && this.#top.bindings.get(only.id.name)?.isRead === false;
    return loadIn(isUnread ? only.init : (expression?.argument ?? expression));
  }

  /**
   * @param {string} name
   * @param {() => Term} read
   * @param {any} [node] The expression that gives its value.
   */
  #export(name, read, node) {
    const unit = newUnit(name);
    [[unit.term, unit.steps], unit.reads] = this.#code.withReads(() => this.#code.withSteps(read));
    if (node && unit.term.type !== 'variable' && (name === 'default' || !this.#outline.isModule))
      Object.assign(unit, { compared: pathsToCompare(node), start: node.start, isExport: true });
    // A name may be exported in several branches, and a variable may be given what is exported.
    const earlier = this.#outline.exports.get(name);
    if (earlier) unit.reads.push({ type: 'variable', unit: earlier });
    this.#code.note({ type: 'variable', unit });
    this.#outline.exports.set(name, unit);
    return unit.term;
  }

  /**
   * @param {Export[]} exported
   * @returns {Term}
   */
  #exportAll(exported) {
    const terms = exported.map(([name, node]) => {
      if (name !== undefined) return this.#export(name, () => this.#code.value(node), node);
      const unit = newUnit('*');
      [unit.term, unit.reads] = this.#code.withReads(() => this.#code.value(node));
      this.#outline.stars.push(unit);
      return UNKNOWN;
    });
    return terms.length === 1 ? terms[0] : UNKNOWN;
  }
}

module.exports = { ModuleReader };
