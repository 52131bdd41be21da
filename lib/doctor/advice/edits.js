'use strict';

// Collects changes to source files, and gives them as the lines to remove and to add.

const { requiredBy, unwrap } = require('./definitions.js');
const { linesOf } = require('./source.js');

/** @import { Node, Source } from './source.js' */

/**
 * At `line`, the lines of `remove` give way to those of `add`. Lines count in the unedited file.
 * @typedef {{ file: string, line: number, remove: string[], add: string[] }} Edit
 */

/** @typedef {{ source: Source, line: number, column: number, length: number, text: string }} Change */

/** @param {Node} statement */
function isImport(statement) {
  const init = unwrap(statement.declarations?.[0].init);
  const isRequire = (requiredBy(init) ?? requiredBy(init?.object)) !== undefined;
  return statement.type === 'ImportDeclaration' || isRequire || statement.directive !== undefined;
}

class Edits {
  /** @type {Change[]} Each lies within a line. */
  #changes = [];
  /** @type {Edit[]} */
  #insertions = [];
  /** Whether a name that the edits need means something else in their file. */
  #hasClash = false;

  /**
   * @param {Source} source
   * @param {Node} node It has to lie within a line.
   * @param {string} text
   */
  replace(source, node, text) {
    this.#changes.push({ source, ...node.loc.start, length: node.end - node.start, text });
  }

  /**
   * @param {Source} source
   * @param {Node} first
   * @param {Node} last
   * @param {string} before
   * @param {string} after
   */
  wrap(source, first, last, before, after) {
    if (before) this.#changes.push({ source, ...first.loc.start, length: 0, text: before });
    if (after) this.#changes.push({ source, ...last.loc.end, length: 0, text: after });
  }

  /**
   * @param {Source} source
   * @param {number} line The line that it goes above.
   * @param {string} text
   */
  insert({ file }, line, text) {
    const isNew = !this.#insertions.some((each) => each.file === file && each.add[0] === text);
    if (isNew) this.#insertions.push({ file, line, remove: [], add: [text] });
  }

  /**
   * Adds a line under the imports that a file starts with.
   * @param {Source} source
   * @param {string} text
   * @param {Node} [after] A statement that the line has to follow as well.
   */
  declare(source, text, after) {
    /** @type {Node[]} */
    const body = source.program.body;
    const others = body.findIndex((statement) => !isImport(statement));
    const last = body[Math.max((others < 0 ? body.length : others) - 1, body.indexOf(after))];
    this.insert(source, last ? last.loc.end.line + 1 : body[0].loc.start.line, text);
  }

  /**
   * Imports a name, unless the file has it.
   * @param {Source} source
   * @param {string} binding `name` for the default export, or `{ name }`.
   * @param {string} specifier
   */
  import(source, binding, specifier) {
    const taken = source.topScope.bindings.get(binding.replace(/[{} ]/g, ''));
    if (taken) {
      const isSame =
        taken.statement &&
        new RegExp(`['"](node:)?${specifier.replace('node:', '')}['"]`).test(
          source.textOf(taken.statement),
        );
      this.#hasClash ||= !isSame;
      return;
    }
    const isModule =
      /\.m[jt]s$/.test(source.file) ||
      source.program.body.some((/** @type {Node} */ { type }) => /^(Import|Export)/.test(type));
    const text = isModule
      ? `import ${binding} from '${specifier}';`
      : `const ${binding} = require('${specifier}');`;
    this.declare(source, text);
  }

  /**
   * Gives a file `Nexus`, and `warmed`. Without that, a first call's capture would be the next block.
   * @param {Source} source
   */
  importNexus(source) {
    this.import(source, 'Nexus', 'nexus-parallel');
    if (source.topScope.bindings.has('warmed')) return;
    const parameters = source.isTypeScript ? '<T,>(task: T)' : '(task)';
    this.declare(
      source,
      `const warmed = ${parameters} => { process.nextTick(Nexus.warm, task); return task; };`,
    );
  }

  /** @returns {Edit[]} In the order of their lines, with insertions first. None if a name clashes. */
  list() {
    if (this.#hasClash) return [];
    /** @type {Map<string, Edit>} */
    const lines = new Map();
    // From the right, so that no change moves the next one.
    const changes = this.#changes.toSorted((a, b) => b.column - a.column || b.length - a.length);
    for (const { source, line, column, length, text } of changes) {
      const key = `${source.file}:${line}`;
      const old = linesOf(source.text)[line - 1];
      const edit = lines.get(key) ?? { file: source.file, line, remove: [old], add: [old] };
      edit.add[0] = edit.add[0].slice(0, column) + text + edit.add[0].slice(column + length);
      lines.set(key, edit);
    }
    return [...this.#insertions, ...lines.values()].sort(
      (a, b) => a.file.localeCompare(b.file) || a.line - b.line,
    );
  }
}

module.exports = { Edits };
