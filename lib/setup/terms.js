'use strict';

// The parts of an outline.

/** @typedef {[start: number, end: number]} Range */

/**
 * Where an expression's value comes from. An `object` is also a class, with all its members, its
 * `range`. `fields` has the steps that make each member. `methodOf` tells which method makes each of its reads, and it `isOpen` if code that is not its own may use any member. An array is `unknown`, but has those of its `items` that are not, and a string
 * has its `text`.
 * @typedef {{ type: 'unknown', items?: Term[], text?: string }
 *   | { type: 'import', specifier: string }
 *   | { type: 'global', name: string }
 *   | { type: 'variable', unit: Unit }
 *   | { type: 'this', owner: Term }
 *   | { type: 'member', object: Term, key: string | undefined }
 *   | { type: 'call', callee: Term, args: Term[], isNew: boolean, start: number }
 *   | { type: 'object', members: Map<string | undefined, Term>, methodOf: Map<Term, string>, isOpen: boolean, range?: Range, fields: Map<string | undefined, Step[]> }
 *   | FunctionTerm} Term
 */

/**
 * @typedef {object} FunctionTerm
 * @property {'function'} type
 * @property {[unit: Unit, path: (string | undefined)[]][][]} parameters The names in each.
 * @property {Step[]} steps
 * @property {Term | undefined} returned
 * @property {Range} range
 */

/**
 * Something that a function does. The subject is what it calls, assigns to or loads.
 * @typedef {object} Step
 * @property {'call' | 'new' | 'assign' | 'load'} type
 * @property {Term} subject
 * @property {Term[]} args
 * @property {Step[]} before For an assignment, the steps that make its value.
 * @property {boolean} isDropped Whether nothing uses its result.
 * @property {Range} range That of the statement around it.
 * @property {Range | undefined} inner That of the arrow function's expression around it, if there is one.
 * @property {readonly Loop[]} loops Those around it in its function, the outermost first.
 */

/**
 * A `for…of` loop. Its variables come from `element`, which stands for each of the list's in turn.
 * @typedef {{ element: Unit, list: Term }} Loop
 */

/**
 * A variable, an export or a top-level statement.
 * @typedef {object} Unit
 * @property {string} name
 * @property {boolean} isTop
 * @property {FunctionTerm} [owner] The function that declares it, if it is a local variable.
 * @property {Term | undefined} term Its first value.
 * @property {Step[]} steps Those that make that value.
 * @property {Term[]} reads The top-level variables, modules and globals that its code refers to.
 * @property {string[][]} compared The paths in its value that could differ from thread to thread.
 * @property {boolean} [isExport] Whether those start at the module's exports.
 * @property {number} start
 */

/**
 * @typedef {object} Load
 * @property {'import' | 'require'} via
 * @property {string} specifier
 * @property {boolean} isBare It is a top-level statement that names nothing.
 * @property {boolean} isEager It stands outside any function.
 * @property {boolean} isStatic It is not an `import()`.
 * @property {Range} range
 */

/**
 * Splits `a.b.c` into `a` and its keys.
 * @param {Term} term
 */
function chainOf(term) {
  /** @type {(string | undefined)[]} */
  const keys = [];
  let root = term;
  for (; root.type === 'member'; root = root.object) keys.unshift(root.key);
  return { root, keys };
}

/**
 * @param {Term} term
 * @returns {(string | undefined)[] | undefined} The keys that it reads of its own file's exports.
 */
function ownKeysOf(term) {
  const { root, keys } = chainOf(term);
  if (root.type !== 'global') return undefined;
  if (root.name === 'module' && keys[0] === 'exports') return keys.slice(1);
  return root.name === 'exports' ? keys : undefined;
}

/** @type {Term} */
const UNKNOWN = { type: 'unknown' };

/**
 * @param {Term[]} elements
 * @returns {Term}
 */
function arrayOf(elements) {
  const items = elements.filter(({ type }) => type !== 'unknown');
  return items.length > 0 ? { type: 'unknown', items } : UNKNOWN;
}

/**
 * The reverse of `chainOf`.
 * @param {Term} object
 * @param {readonly (string | undefined)[]} keys
 */
function memberOf(object, keys) {
  let term = object;
  for (const key of keys) term = { type: 'member', object: term, key };
  return term;
}

/**
 * @param {string} name
 * @returns {Unit}
 */
function newUnit(name, isTop = true) {
  return { name, isTop, term: undefined, steps: [], reads: [], compared: [], start: 0 };
}

module.exports = { UNKNOWN, arrayOf, chainOf, memberOf, newUnit, ownKeysOf };
