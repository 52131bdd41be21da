'use strict';

// An export is served though the app has not called `listen`. The call may come much later, as after
// connecting to a database, or never, as under `if (require.main === module)`. So that such an app is
// not exposed meanwhile, the host that it would ask for is read from its own files.

const { createRequire } = require('node:module');
const { pathToFileURL } = require('node:url');
const { readSource } = require('../../capture/files.js');
const { Text, allScripts } = require('../../capture/scripts.js');
const { isFunction, keyOf, walk } = require('../../syntax/parse.js');
const { isWildcard } = require('../addresses.js');
const { Evaluator, UNKNOWN } = require('./evaluator.js');
const { serves } = require('./servers.js');

/**
 * A call of `listen` that may yet run, with its arguments as far as they are known.
 * @typedef {{ receiver: unknown, port: unknown, host: unknown, isGuarded: boolean }} ListenCall
 */

/** The ways in which a file asks whether it is the program. */
const GUARD = /require\.main|module\.parent|import\.meta\.main|process\.(argv|mainModule)|es-main/;
/** Of two arguments, the second may as well be a callback. If its value is unknown, its name tells. */
const HOST_LIKE = /(?<!local)host|addr|interface|\bip\b|^bind/i;

/**
 * Gives a module as `require` or `import` would, unless that would load it.
 * @param {string} from
 * @param {Set<string>} modules The URLs of the ES modules that have loaded.
 * @param {string} specifier
 */
function findLoaded(from, modules, specifier) {
  try {
    const file = createRequire(from).resolve(specifier);
    const { href } = pathToFileURL(file);
    return { href: modules.has(href) ? href : undefined, cached: require.cache[file] };
  } catch {
    return {};
  }
}

/**
 * @param {string} file
 * @param {Text} text
 * @param {Set<string>} modules
 */
async function evaluatorFor(file, { program, scopes }, modules) {
  /** @type {Map<string, unknown>} */
  const namespaces = new Map();
  const imports = program.body.flatMap((/** @type {any} */ { source }) => source?.value ?? []);
  for (const specifier of [file, ...imports]) {
    const { href } = findLoaded(file, modules, specifier);
    if (href) namespaces.set(specifier, await import(href).catch(() => UNKNOWN));
  }
  /** @type {(specifier: string, isImport: boolean) => unknown} */
  const load = (specifier, isImport) => {
    if (namespaces.has(specifier)) return namespaces.get(specifier);
    const { cached } = findLoaded(file, modules, specifier);
    if (!cached) return UNKNOWN;
    return isImport
      ? { __proto__: Object(cached.exports), default: cached.exports }
      : cached.exports;
  };
  return new Evaluator(program, /** @type {any} */ (scopes), load(file, false), load);
}

/**
 * Whether a node is in a branch that is known not to be taken.
 * @param {any[]} path From the top of the file down to the node.
 * @param {Evaluator} evaluator
 */
function isUnreachable(path, evaluator) {
  return path.some(({ test, consequent, alternate }, depth) => {
    const branch = path[depth + 1];
    if (!test || !branch || (branch !== consequent && branch !== alternate)) return false;
    const value = evaluator.evaluate(test);
    return value !== UNKNOWN && Boolean(value) !== (branch === consequent);
  });
}

/**
 * @param {Text} text
 * @param {Evaluator} evaluator
 * @param {boolean} isGuarded
 */
function listenCalls({ program, source }, evaluator, isGuarded) {
  /** @type {ListenCall[]} */
  const calls = [];
  walk(program, (node, above) => {
    if (node.type !== 'CallExpression' || !node.callee.object || keyOf(node.callee) !== 'listen')
      return;
    // A call outside any function has had its chance, unless a guard kept it from running.
    if ((!isGuarded && !above.some(isFunction)) || isUnreachable([...above, node], evaluator))
      return;
    const [first, second] = node.arguments.map((/** @type {any} */ each) =>
      evaluator.evaluate(each),
    );
    const [, argument, third] = node.arguments;
    const isHost =
      second !== UNKNOWN || third || HOST_LIKE.test(source.slice(argument.start, argument.end));
    const { port, host } =
      Object(first) === first ? first : { port: first, host: isHost && second };
    calls.push({ receiver: evaluator.evaluate(node.callee.object), port, host, isGuarded });
  });
  return calls;
}

/** @param {string} entry */
async function findListenCalls(entry) {
  const scripts = allScripts();
  const modules = new Set(scripts.flatMap(({ url, isModule }) => (isModule ? [url] : [])));
  const entryScript = scripts.find(({ file }) => file === entry);
  // Without an inspector, only the entry file is known.
  const files = new Map([[entry, entryScript]]);
  for (const script of scripts) if (script.file && !script.owner) files.set(script.file, script);
  /** @type {ListenCall[]} */
  const calls = [];
  for (const [file, script] of files) {
    const source = readSource(file) ?? '';
    if (!/\.\s*listen\s*\(/.test(source)) continue;
    const text = script?.text('', undefined) ?? new Text(source);
    if (!text.program) continue;
    const isGuarded =
      file.replace(/\.\w+$/, '') === entry.replace(/\.\w+$/, '') && GUARD.test(source);
    calls.push(...listenCalls(text, await evaluatorFor(file, text, modules), isGuarded));
  }
  return calls;
}

/**
 * @param {string} entry The app's file.
 * @param {unknown} exported What is to be served.
 * @param {number} servedPort
 * @returns {Promise<{ host: string | undefined | typeof UNKNOWN, isGuarded: boolean }>} The host that
 *   the app would ask for, and whether a guard keeps it from asking.
 */
async function plannedHost(entry, exported, servedPort) {
  const all = await findListenCalls(entry);
  const candidates = [
    all.filter(({ port }) => port === servedPort || port === String(servedPort)),
    all.filter(({ receiver, port }) => serves(receiver, exported) && port !== 0),
    // A bundle has the calls of other packages too, so with so little to go by the host must be known.
    all.filter(({ port, host, isGuarded }) => isGuarded && port === UNKNOWN && host !== UNKNOWN),
  ];
  const calls = candidates.find((list) => list.length > 0) ?? [];
  const hosts = calls.map(({ host }) => {
    if (host === UNKNOWN) return host;
    return typeof host === 'string' && host && !isWildcard(host) ? host : undefined;
  });
  const host = new Set(hosts).size > 1 ? UNKNOWN : hosts[0];
  return { host, isGuarded: calls.some(({ isGuarded }) => isGuarded) };
}

module.exports = { UNKNOWN, plannedHost };
