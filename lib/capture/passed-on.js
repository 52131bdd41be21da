'use strict';

// A CommonJS module of the app's may configure a package and export it again. A task that gets the
// package from there has to load that module too. One that only passes it on is left alone, since
// loading it might open a connection that the task has no use for.

const { createRequire } = require('node:module');
const { importsOf, loadIn } = require('../syntax/imports.js');
const { parseFile, walk } = require('../syntax/parse.js');
const { packageOf, readSource } = require('./files.js');

/** @import { Candidate, Exporter } from './origins.js' */

/** @type {Map<string, boolean>} */
const verdicts = new Map();

/**
 * @param {string} from
 * @param {string} specifier
 */
function resolve(from, specifier) {
  try {
    return createRequire(from).resolve(specifier);
  } catch {
    return '';
  }
}

/**
 * Whether a file does something to a module as it loads.
 * @param {string} file
 * @param {Exporter} target
 */
function configures(file, target) {
  const program = parseFile(readSource(file) ?? '');
  // Nothing is known of a file that only a transpiler can read, so it is loaded as the app did.
  if (!program) return true;
  /** @param {string} specifier */
  const isTarget = (specifier) => {
    const found = resolve(file, specifier);
    return target.owner ? packageOf(found) === target.owner : found === target.file;
  };
  const names = importsOf(program).flatMap(({ local, specifier }) =>
    isTarget(specifier) ? [local] : [],
  );
  /** @param {any} node */
  const leadsToTarget = (node) => {
    let root = node;
    while (root && !loadIn(root) && (root.object || root.callee)) root = root.object ?? root.callee;
    const specifier = loadIn(root)?.argument.value;
    return names.includes(root?.name) || (typeof specifier === 'string' && isTarget(specifier));
  };
  let isConfigured = false;
  walk(program, (node, above) => {
    const isStatement = above.at(-1)?.type === 'ExpressionStatement';
    if (node.type === 'AssignmentExpression') isConfigured ||= leadsToTarget(node.left.object);
    if (node.type !== 'CallExpression' || !isStatement) return;
    if (loadIn(node)) isConfigured ||= leadsToTarget(node) || /^\./.test(node.arguments[0].value);
    else isConfigured ||= [node.callee, ...node.arguments].some(leadsToTarget);
  });
  return isConfigured;
}

/**
 * The module through which a file gets a value, if that module configures it.
 * @param {string} from
 * @param {string | undefined} specifier What the file requires for the value, if that is known.
 * @param {Candidate} definer
 * @param {Candidate[]} others The app's other modules that export the value.
 * @returns {Candidate | undefined}
 */
function configuringModule(from, specifier, definer, others) {
  /** @param {string} file */
  const requiredBy = (file) => require.cache[file]?.children.map(({ filename }) => filename) ?? [];
  let files = specifier ? [resolve(from, specifier)] : requiredBy(from);
  for (let left = others; !files.includes(definer.exporter.file ?? ''); ) {
    const next = left.find(({ exporter }) => files.includes(exporter.file ?? ''));
    if (!next) return undefined;
    const file = next.exporter.file ?? '';
    const key = `${file}\n${definer.exporter.file}`;
    if (!verdicts.has(key)) verdicts.set(key, configures(file, definer.exporter));
    if (verdicts.get(key)) return next;
    left = left.filter((each) => each !== next);
    files = requiredBy(file);
  }
}

module.exports = { configuringModule, resolve };
