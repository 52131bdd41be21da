'use strict';

// Boils a file down to what the search for lost set-up asks about: what it imports and exports, where
// its values come from, and what each function calls and assigns. An outline is much smaller than
// the syntax tree, so a whole app's fit in memory.

const { nexusNameIn } = require('../syntax/edits.js');
const { lineStarts, parseFile, positionAt } = require('../syntax/parse.js');
const { ModuleReader } = require('./module-reader.js');

/** @import { FunctionTerm, Load, Term, Unit } from './terms.js' */

class Outline {
  /** @type {Load[]} */
  loads = [];
  /** @type {Set<Load['via']>} The ways in which it loads modules whose names the text does not tell. */
  computedLoads = new Set();
  isModule = false;
  /** @type {Map<string, Unit>} Its top-level variables. */
  variables = new Map();
  /** @type {Map<string, Unit>} */
  exports = new Map();
  /** @type {Unit[]} The modules and objects all of whose members it exports. */
  stars = [];
  /** @type {Set<string | undefined>} What it reads of its own exports. Undefined may be anything. */
  ownKeys = new Set();
  /** @type {Unit[]} Its other top-level statements. The term of each is what it acts on. */
  statements = [];
  /** @type {FunctionTerm[]} All of them, but those that nothing refers to. */
  functions = [];
  /** @type {Map<number, Term>} All its functions and classes, by where each starts. */
  definitions = new Map();
  /** @type {FunctionTerm} */
  top = { type: 'function', parameters: [], steps: [], returned: undefined, range: [0, 0] };
  /** @type {string | undefined} */
  nexus;
  /** @type {Set<string>} The names by which its code may use a patch. */
  members = new Set();
  /** @type {Set<number>} The lines that a comment silences. */
  ignored = new Set();
  /** @type {number[] | undefined} */
  #starts;
  /** @type {number[] | undefined} The keys of `definitions`, in order. */
  #definitionStarts;

  /** @param {string} source */
  constructor(source) {
    this.source = source;
  }

  /** Whether it may export something in a way that `exports` does not show. */
  get hasUnknownExports() {
    const { exports, isModule, ownKeys, stars } = this;
    const isBare = exports.size + stars.length === 0;
    return !isModule && (isBare || [...ownKeys].some((key) => !exports.has(key ?? '')));
  }

  /** @param {number} offset */
  positionAt(offset) {
    this.#starts ??= lineStarts(this.source);
    return positionAt(this.#starts, offset);
  }

  /**
   * The function or class that starts on a line. A minified line has many, and a test runner may
   * shift them, so it is the one nearest to the column.
   * @param {number} line
   * @param {number} column
   */
  definitionAt(line, column) {
    this.#starts ??= lineStarts(this.source);
    this.#definitionStarts ??= [...this.definitions.keys()].sort((a, b) => a - b);
    const end = this.#starts[line + 1] ?? this.source.length;
    const offset = Math.min(this.#starts[line] + column, end - 1);
    const before = positionAt(this.#definitionStarts, offset).line;
    const [nearest] = this.#definitionStarts
      .slice(before, before + 2)
      .filter((start) => this.positionAt(start).line === line)
      .sort((a, b) => Math.abs(a - offset) - Math.abs(b - offset));
    return this.definitions.get(nearest);
  }
}

/**
 * @param {string} source
 * @returns {Outline | undefined} Nothing if it is not JavaScript.
 */
function outlineOf(source) {
  /** @type {import('acorn').Comment[]} */
  const comments = [];
  const program = parseFile(source, comments);
  if (!program) return undefined;
  const outline = new Outline(source);
  try {
    new ModuleReader(outline, program).read();
  } catch (error) {
    // Generated code may nest deeper than the stack allows.
    if (error instanceof RangeError) return new Outline('');
    throw error;
  }
  outline.nexus = nexusNameIn(program);
  for (const { value, start } of comments) {
    if (!value.trim().startsWith('nexus-ignore')) continue;
    const { line, column } = outline.positionAt(start);
    // On a line of its own, it is about the next.
    outline.ignored.add(source.slice(start - column, start).trim() === '' ? line + 1 : line);
  }
  return outline;
}

module.exports = { Outline, outlineOf };
