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
 * @property {boolean} [mayDiffer] It is data that the app may have put there or changed since.
 */

/**
 * A function to compile from its text. The values of `variables`, its own properties and those of
 * its prototype follow in the contents.
 * @typedef {object} Code
 * @property {'code'} kind
 * @property {string} name
 * @property {string} expression
 * @property {boolean} isStrict
 * @property {string[]} variables
 * @property {[name: string, entry: number][]} eager Variables needed to evaluate `expression`.
 * @property {number} [inherits] For a constructor function, the one that it extends.
 * @property {string} [file]
 * @property {number} line
 * @property {number} column
 */

/**
 * - `export` with a `snapshot` is the worker's own only if that started out the same, else a copy.
 * - `bound` is followed in the contents by the target, `this` and the arguments.
 * - `promisified` and `task` are followed by the function that they wrap.
 * - `members` is a plain copy of some of a module wrapper's properties, which follow.
 * - `coverage` replaces the counters that Istanbul adds to code.
 * @typedef {Code
 *   | { kind: 'export', origin: Origin, snapshot?: Uint8Array | undefined }
 *   | { kind: 'offloaded', file: string, name: string }
 *   | { kind: 'offload', file: string }
 *   | { kind: 'require', file: string }
 *   | { kind: 'constant', value: unknown }
 *   | { kind: 'symbol', description: string | undefined }
 *   | { kind: 'storage', id: number }
 *   | { kind: 'bound' | 'promisified' | 'task' | 'members' | 'coverage' }} Recipe
 */

/** The variables that stand in for a class's parent and for `import.meta`. */
const PARENT = '$nexusParent';
const META = '$nexusMeta';

/**
 * What `Nexus.task` and `Nexus.offload` made, and what from.
 * @typedef {{ fn: Function, scope?: Record<string, unknown> | undefined, site?: import('../call-site.js').Trace }} InlineSource
 * @typedef {InlineSource | { file: string, name: string }} Source
 * @type {WeakMap<object, Source | { file: string }>}
 */
const sources = new WeakMap();

module.exports = { META, PARENT, sources };
