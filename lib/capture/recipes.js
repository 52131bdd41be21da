'use strict';

// How a worker comes by each entry of a task's table. `closure.js` writes these, and
// `lib/workers/thread/instance.js` follows them. Numbers in them are indexes of earlier entries.

/**
 * A value that a module exports, or a global: `path` leads to it from there.
 * @typedef {object} Origin
 * @property {'require' | 'import' | 'global'} via
 * @property {string} specifier
 * @property {string} [from] The file that imports it.
 * @property {PropertyKey[]} path
 * @property {string} [variable] `path` leads to a function, and the value is this outer variable of it.
 * @property {boolean} [mayDiffer] It is data that the app may have put there or changed since.
 * @property {boolean} [isConstant] It is an instance that its class keeps, and its fields may differ so.
 */

/**
 * A function to compile from its text. The values of `variables`, its own properties and those of
 * its prototype follow in the contents.
 * @typedef {object} Code
 * @property {'code'} kind
 * @property {string} name
 * @property {string} expression
 * @property {boolean} isStrict
 * @property {boolean} isClass
 * @property {string[]} variables
 * @property {(string[][] | undefined)[]} paths What it reads of each, if that is its only use.
 * @property {[via: 'import' | 'require', specifier: string][]} loads
 * @property {[name: string, entry: number][]} eager Variables needed to evaluate `expression`.
 * @property {number} [inherits] For a constructor function, the one that it extends.
 * @property {string} [file]
 * @property {number} line
 * @property {number} column
 * @property {string} [map] A source map from `expression`, on a second line, to the original text.
 * @property {boolean} [isDebugged] A debugger is attached, and sets breakpoints by the file's name.
 */

/**
 * Where a set-up keeps a value. `path` starts at its `Holdings`, and a list in it is a Map's key.
 * @typedef {{ setup: number, path: (PropertyKey | [unknown])[] }} Place
 */

/**
 * - `export` with a `snapshot` is the worker's own only if that started out the same, else a copy.
 * - `factory` is followed by the values of its variables. See `Bound`.
 * - `bound` is followed in the contents by the target, `this` and the arguments.
 * - `promisified` and `task` are followed by the function that they wrap.
 * - `members` is a plain copy of some of a module wrapper's properties, which follow.
 * - `coverage` replaces the counters that Istanbul adds to code, and `silent` a debugging logger.
 * - `counterpart` is what a set-up made on the worker. Where that does not run, `origin` may serve.
 * - `late` is followed by the value of a variable that had none when its function was captured.
 * @typedef {Code
 *   | { kind: 'export', origin: Origin, snapshot?: Uint8Array | undefined }
 *   | { kind: 'offloaded', file: string, name: string }
 *   | { kind: 'factory', file: string, name: string, variables: string[], modules: string[] }
 *   | { kind: 'offload', file: string }
 *   | { kind: 'require', file: string }
 *   | { kind: 'constant', value: unknown }
 *   | { kind: 'symbol', description: string | undefined }
 *   | { kind: 'storage', id: number }
 *   | { kind: 'counterpart', place: Place, site: string, origin: Origin | undefined }
 *   | { kind: 'pool', name: string }
 *   | { kind: 'late', entry: number, name: string }
 *   | { kind: 'task', timeout: number | undefined }
 *   | { kind: 'bound' | 'promisified' | 'members' | 'coverage' | 'silent' }} Recipe
 */

/**
 * What is written before a part's contents: its recipes, the entry that it was made for,
 * whether lost set-up is an error, and the app's patches to the language's own objects.
 * @typedef {[recipes: Recipe[], root: number, isStrict: boolean, patches: import('./patches.js').Patch[]]} Part
 */

/**
 * A task that a module of ours makes on each worker, from some values of the user's.
 * @typedef {object} Bound
 * @property {string} file
 * @property {string} name The export that is given `variables`, and gives the task's function.
 * @property {Record<string, unknown>} variables
 * @property {string[]} [modules] The app's files that the function loads.
 * @property {string} [cure] What a refusal of one of `variables` advises.
 * @property {(file: string) => boolean} [isPortable] Whether functions that a package made in a
 *   file can be copied.
 */

/**
 * What `Nexus.task` and `Nexus.offload` made, and what from.
 * @typedef {{ fn: Function, scope?: Record<string, unknown> | undefined, site?: import('../call-site.js').Trace, bound?: Bound }} InlineSource
 * @typedef {InlineSource | { file: string, name: string }} Source
 * @type {WeakMap<object, Source | { file: string }>}
 */
const sources = new WeakMap();

/** @type {WeakMap<object, import('../../index.js').CallOptions>} What `with` gave each task. */
const callOptions = new WeakMap();

/** @type {WeakMap<object, object>} The pool behind each object that `Nexus.pool` has made. */
const poolObjects = new WeakMap();

module.exports = { callOptions, poolObjects, sources };
