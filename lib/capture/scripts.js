'use strict';

// Which file a function was written in. The inspector gives only the id of its script, and the
// debugger's list of all scripts is slow, so the files of the calling code are tried first.

const { namesIn } = require('../syntax/imports.js');
const { keyOf, lineStarts, parseFile } = require('../syntax/parse.js');
const { fileOf, packageOf, readSource } = require('./files.js');
const { listScripts, scriptSources } = require('./internals.js');

/** @import { Scopes } from '../syntax/scopes.js' */
/** @import { Internals } from './internals.js' */

/** A text with its lines, and its syntax once that is asked for. */
class Text {
  /** @type {number[] | undefined} */
  #starts;
  /** @type {{ program: any } | undefined} */
  #parsed;
  /** @type {Scopes | undefined} */
  #scopes;

  /** @param {string} source */
  constructor(source) {
    this.source = source;
  }

  get starts() {
    this.#starts ??= lineStarts(this.source);
    return this.#starts;
  }

  /** Nothing if it is not JavaScript. */
  get program() {
    this.#parsed ??= { program: parseFile(this.source) };
    return this.#parsed.program;
  }

  /**
   * Where a function's text starts, if that text lies around a position.
   * @param {string} text
   * @param {number} line
   * @param {number} column
   */
  find(text, line, column) {
    const offset = (this.starts[line] ?? Infinity) + column;
    const start = this.source.indexOf(text, Math.max(offset - text.length + 1, 0));
    return start >= 0 && start <= offset ? start : undefined;
  }

  /**
   * The declaration of an outer variable of the function in a range.
   * @param {string} name
   * @param {number} start
   * @param {number} end
   */
  bindingOf(name, start, end) {
    const references = this.scopes?.references ?? [];
    let [at, high] = [0, references.length];
    while (at < high) {
      const middle = (at + high) >> 1;
      if (references[middle].identifier.start < start) at = middle + 1;
      else high = middle;
    }
    for (; at < references.length && references[at].identifier.start < end; at++) {
      const { identifier, binding } = references[at];
      const around = identifier.name === name ? binding?.scope : undefined;
      if (around && (!around.parent || around.node.start < start || around.node.end > end))
        return binding;
    }
  }

  /**
   * The members that a variable's declaration reads, one after the other, from something else.
   * @param {import('../syntax/scopes.js').Binding | undefined} binding
   * @returns {(string | undefined)[]}
   */
  keysOf(binding, depth = 5) {
    if (!binding?.node.init || depth === 0) return [];
    const keys = namesIn(binding.node.id).find(([id]) => id === binding.identifier)?.[1] ?? [];
    let node = binding.node.init;
    for (; node.type === 'MemberExpression'; node = node.object) keys.unshift(keyOf(node));
    const base =
      node.type === 'Identifier' ? this.bindingOf(node.name, node.start, node.end) : undefined;
    return [...this.keysOf(base, depth - 1), ...keys];
  }

  get scopes() {
    if (this.program) this.#scopes ??= new (require('../syntax/scopes.js').Scopes)(this.program);
    return this.#scopes;
  }
}

class Script {
  /** How often the inspector has looked into its functions. */
  looks = 0;
  /** @type {Map<string, Internals['location']>} See `Subject#neighbour`. */
  neighbours = new Map();
  /** @type {Map<string, string[]>} See `Subject#keysLeadingTo`. */
  declaredKeys = new Map();
  /** @type {WeakRef<Text> | undefined} A syntax tree is large, and seldom needed for long. */
  #text;
  /** @type {string | undefined} */
  #source;

  /**
   * @param {string} id
   * @param {string} url
   * @param {boolean} isModule
   */
  constructor(id, url, isModule) {
    this.id = id;
    this.url = url;
    this.isModule = isModule;
    /** A path, or the URL of a module that was downloaded. */
    this.file = isModule && /^https?:/.test(url) ? url : fileOf(url);
    /** Whose code it is, if not the user's. */
    this.owner = url.startsWith('node:') ? 'Node' : this.file && packageOf(this.file);
  }

  /**
   * Its text as V8 has it. That is the file's, unless a transpiler has been at work.
   * @param {string} sample The text of one of its functions.
   * @param {Internals['location']} location That function's.
   */
  text(sample, location) {
    let text = this.#text?.deref();
    if (text) return text;
    if (this.#source === undefined) {
      text = this.file && location ? textHolding(this.file, sample, location) : undefined;
      // A file that matches but cannot be parsed has had its types replaced by spaces.
      if (!text?.program) text = new Text(scriptSources([this.id])[0] ?? '');
    }
    text ??= new Text(this.#source ?? '');
    this.#source = text.source;
    this.#text = new WeakRef(text);
    return text;
  }
}

const NO_SCRIPT = new Script('', '', false);

/** @type {Map<string, Script>} */
const scripts = new Map();

/**
 * @param {string} file
 * @param {string} sample
 * @param {NonNullable<Internals['location']>} location
 */
function textHolding(file, sample, { lineNumber, columnNumber }) {
  const text = new Text(readSource(file) ?? '');
  return text.find(sample, lineNumber, columnNumber) === undefined ? undefined : text;
}

/** All the scripts that have a name. */
function allScripts() {
  return listScripts().flatMap(({ id, url, isModule }) => {
    if (!url) return [];
    const script = scripts.get(id) ?? new Script(id, url, isModule);
    scripts.set(id, script);
    return [script];
  });
}

/**
 * @param {Internals['location']} location A function's.
 * @param {string} sample Its text.
 * @param {() => string[]} likely The names of the scripts that it may well be in.
 */
function scriptNear(location, sample, likely) {
  if (!location) return NO_SCRIPT;
  const id = location.scriptId;
  const url = scripts.has(id)
    ? undefined
    : likely().find((each) => textHolding(fileOf(each) ?? '', sample, location));
  // Node names an ES module by its URL, and CommonJS by its path.
  if (url) scripts.set(id, new Script(id, url, url.startsWith('file:')));
  return scripts.get(id);
}

/** @param {Internals['location']} location */
function scriptAt(location) {
  const id = location?.scriptId ?? '';
  if (!scripts.has(id)) allScripts();
  if (!scripts.has(id)) scripts.set(id, NO_SCRIPT);
  return scripts.get(id) ?? NO_SCRIPT;
}

/**
 * The ES module that this thread has loaded under a URL, if it has.
 * @param {string} url
 */
function loadedModule(url) {
  /** @param {Script} script */
  const isIt = (script) => script.isModule && script.url === url;
  return [...scripts.values()].find(isIt) ?? allScripts().find(isIt);
}

module.exports = { Script, Text, allScripts, loadedModule, scriptAt, scriptNear };
