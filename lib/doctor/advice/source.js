'use strict';

// The app's source files, parsed. Advice comes from these trees, so none of the app's code runs.

const fs = require('node:fs');
const path = require('node:path');
const acorn = require('acorn');
const { eachChild } = require('../../syntax/parse.js');
const { Scopes } = require('../../syntax/scopes.js');

/** @import { Binding } from '../../syntax/scopes.js' */
/** @typedef {any} Node Of ESTree, with TypeScript's and JSX's additions. */

/** A larger file is a bundle or data, which nobody edits. */
const MAX_FILE_SIZE = 2 ** 21;
/** Types mention no value, so scope analysis is better off without them. */
const TYPE_KEYS = [
  'typeAnnotation',
  'typeParameters',
  'typeArguments',
  'returnType',
  'superTypeParameters',
  'implements',
];
const EXTENSIONS = ['.ts', '.tsx', '.mts', '.cts', '.js', '.jsx', '.mjs', '.cjs'];

/**
 * The name that a call, or the `new` of a class, ends in: `json` for `express.json()`.
 * @param {Node} call
 * @returns {string}
 */
function calleeName({ callee }) {
  return (callee.type === 'MemberExpression' ? callee.property.name : callee.name) ?? '';
}

class Source {
  /** @type {Node[]} Parents before their children. */
  nodes = [];
  /** @type {Map<Node, Node>} */
  #parents = new Map();
  /** @type {Map<Node, Binding | undefined>} By the identifier that refers to it. */
  #bindings;

  /**
   * @param {string} file
   * @param {string} text
   * @param {Node} program
   */
  constructor(file, text, program) {
    this.file = file;
    this.isTypeScript = /\.[cm]?tsx?$/.test(file);
    this.text = text;
    this.program = program;
    this.#index(program);
    const { references, top } = new Scopes(program);
    this.#bindings = new Map(references.map(({ identifier, binding }) => [identifier, binding]));
    this.topScope = top;
  }

  /** @param {Node} node */
  #index(node) {
    this.nodes.push(node);
    for (const key of TYPE_KEYS) delete node[key];
    eachChild(node, (child) => {
      this.#parents.set(child, node);
      this.#index(child);
    });
  }

  /** @param {Node} node */
  parentOf(node) {
    return this.#parents.get(node);
  }

  /**
   * The nearest node around a node that passes a test.
   * @param {Node} node
   * @param {(ancestor: Node) => boolean} test
   */
  around(node, test) {
    let ancestor = this.parentOf(node);
    while (ancestor && !test(ancestor)) ancestor = this.parentOf(ancestor);
    return ancestor;
  }

  /** @param {Node} node */
  within({ start, end }) {
    return this.nodes.filter((each) => each.start >= start && each.end <= end);
  }

  /** @param {Node} identifier */
  bindingOf(identifier) {
    return this.#bindings.get(identifier);
  }

  /**
   * @param {Binding} binding
   * @returns {Node[]} The identifiers that refer to it.
   */
  usesOf(binding) {
    return [...this.#bindings]
      .filter(([, each]) => each === binding)
      .map(([identifier]) => identifier);
  }

  /** @param {Node} node */
  textOf(node) {
    return this.text.slice(node.start, node.end);
  }

  /** @param {Node} node */
  placeOf(node) {
    return { file: this.file, line: node.loc.start.line };
  }
}

/** @param {string} file */
function readText(file) {
  try {
    if (fs.statSync(file).size > MAX_FILE_SIZE) return undefined;
    return new TextDecoder().decode(fs.readFileSync(file));
  } catch {
    // A source map may name a file that is not on this machine.
    return undefined;
  }
}

/**
 * Splits where JavaScript ends a line, so that the numbers agree with V8's and the parser's.
 * @param {string} text
 */
function linesOf(text) {
  return text.split(/\r\n?|[\n\u2028\u2029]/);
}

/** Reads and parses each file once. */
class Project {
  /** @type {Map<string, Source | undefined>} */
  #sources = new Map();
  #tsPlugin;

  /**
   * @param {Iterable<string>} files The app's own that were loaded.
   * @param {(options: { jsx: boolean }) => any} tsPlugin
   */
  constructor(files, tsPlugin) {
    this.files = [...files];
    this.#tsPlugin = tsPlugin;
  }

  /** @param {Iterable<string>} files */
  static async open(files) {
    const { tsPlugin } = await import('@sveltejs/acorn-typescript');
    return new Project(files, tsPlugin);
  }

  /**
   * @param {string} file
   * @returns {Source | undefined} Undefined if it cannot be read or parsed.
   */
  source(file) {
    if (!this.#sources.has(file)) this.#sources.set(file, this.#parse(file));
    return this.#sources.get(file);
  }

  /** Every loaded file that parses. */
  sources() {
    return this.files.flatMap((file) => this.source(file) ?? []);
  }

  /**
   * The app's own file that an import names. TypeScript writes `./a.js` for `a.ts`.
   * @param {Source} importer
   * @param {string} specifier
   */
  imported(importer, specifier) {
    if (!specifier.startsWith('.')) return undefined;
    const exact = path.resolve(path.dirname(importer.file), specifier);
    const stems = [exact.replace(/\.[cm]?jsx?$/, ''), path.join(exact, 'index')];
    const candidates = [exact, ...stems.flatMap((stem) => EXTENSIONS.map((each) => stem + each))];
    const file =
      candidates.find((each) => this.files.includes(each)) ??
      candidates.find((each) => fs.statSync(each, { throwIfNoEntry: false })?.isFile());
    return file === undefined ? undefined : this.source(file);
  }

  /** @param {string} file */
  #parse(file) {
    const text = readText(file);
    if (text === undefined) return undefined;
    const typed = () => acorn.Parser.extend(this.#tsPlugin({ jsx: !/\.[cm]?ts$/.test(file) }));
    for (const parser of /\.[cm]?js$/.test(file) ? [acorn.Parser, typed()] : [typed()]) {
      for (const sourceType of /** @type {const} */ (['module', 'script'])) {
        try {
          const options = {
            sourceType,
            locations: true,
            ranges: true,
            allowReturnOutsideFunction: true,
          };
          return new Source(file, text, parser.parse(text, { ecmaVersion: 'latest', ...options }));
        } catch {
          // The next grammar may fit. If none does, the advice comes without an edit.
        }
      }
    }
    return undefined;
  }
}

module.exports = { Project, Source, calleeName, linesOf, readText };
