'use strict';

// Says how to mend a task that cannot have one of its variables: where that is declared, and the
// edit. All of this runs only once a capture has failed.

const { EventEmitter } = require('node:events');
const { types } = require('node:util');
const { nexusNameIn } = require('../syntax/edits.js');
const { importsOf } = require('../syntax/imports.js');
const { isFunction, keyOf, positionAt, walk } = require('../syntax/parse.js');
const { editOf, showEdit } = require('./edit.js');
const { readSource } = require('./files.js');
const { Text } = require('./scripts.js');
const { mapOf } = require('./source-maps.js');

/** @import { Binding } from '../syntax/scopes.js' */

/**
 * A variable's declaration, in the text of its script.
 * @typedef {{ binding: Binding, text: Text, url: string }} Declared
 */

/** Functions whose result differs with each call. */
const DRAWING =
  /^(random\w*|getRandomValues|generateKey\w*|now|hrtime|uuid\w*|v4|nanoid|mkdtemp\w*)$/i;
/** Only a connection has these methods. An emitter with one of the others is a connection too. */
const CONNECTING = ['connect', '$connect', 'disconnect', 'quit'];
const SERVING = ['listen', 'pipe', 'query'];

/** Only in minified code do the lines have more characters than this on average. */
const MINIFIED_LINE = 300;

const REPEATS = 'This repeats it on each worker, so each has its own';

/**
 * Whether a value is a connection, or a part of one.
 * @param {any} value
 */
function isLive(value) {
  if (Object(value) !== value || types.isProxy(value)) return false;
  if (CONNECTING.some((method) => method in value)) return true;
  // Template engines and the like are emitters too.
  return value instanceof EventEmitter && SERVING.some((method) => method in value);
}

/** @param {any} root */
function drawsOnce(root) {
  let isFound = false;
  walk(root, (node) => {
    if (node.type === 'CallExpression')
      isFound ||= DRAWING.test(node.callee.name ?? keyOf(node.callee) ?? '');
    return !isFunction(node);
  });
  return isFound;
}

/**
 * The variable at the start of a chain such as `a.b(c).d`.
 * @param {any} expression
 */
function rootOf(expression) {
  let node = expression;
  while (node && node.type !== 'Identifier')
    node = node.object ?? node.callee ?? node.left ?? node.argument ?? node.expression;
  return node;
}

/**
 * The statements that have to move into set-ups with a variable: its declaration, that of an object
 * whose method made it, and those beside them that go on to configure either.
 * @param {Declared} declared
 * @returns {[statement: any, name: string | undefined][]}
 */
function statementsFor({ binding, text }) {
  const references = text.scopes?.references ?? [];
  const bindings = new Map(references.map((each) => [each.identifier, each.binding]));
  const imported = importsOf(text.program).map(({ local }) => local);
  const marked = new Set([binding]);
  for (const each of marked) {
    const init = each.node.init?.argument ?? each.node.init;
    const maker =
      init?.type === 'Identifier' || init?.object || init?.callee?.object
        ? bindings.get(rootOf(init))
        : undefined;
    const made = maker?.node.init?.argument ?? maker?.node.init;
    const isMade =
      made?.callee && keyOf(made.callee) !== 'setup' && !imported.includes(maker?.name ?? '');
    if (maker && isMade) marked.add(maker);
  }
  // What is only read from a marked object is found there, and needs no mark of its own.
  const declarations = [...marked].filter(
    (each, index) => index === marked.size - 1 || each.node.init?.type !== 'MemberExpression',
  );
  /** @type {Map<any, string | undefined>} */
  const statements = new Map(declarations.map((each) => [each.statement, each.name]));
  /** @param {any} node */
  const isMarked = (node) => marked.has(/** @type {Binding} */ (bindings.get(rootOf(node))));
  /** @param {any} statement */
  const configures = ({ type, expression, body }) => {
    if (type === 'BlockStatement') return body.some(configures);
    if (type.startsWith('For')) return configures(body);
    if (type !== 'ExpressionStatement') return false;
    const call = expression.argument ?? expression;
    const [first] = call.arguments ?? [];
    if (keyOf(call.callee ?? {}) === 'forEach' && isFunction(first))
      return configures(first.expression ? { type, expression: first.body } : first.body);
    const isPlugin =
      call.callee?.type === 'Identifier' && first?.type === 'Identifier' && isMarked(first);
    return isPlugin || isMarked(call);
  };
  const block = binding.scope.node;
  for (const statement of [block.body?.body ?? block.body ?? []].flat())
    if (configures(statement)) statements.set(statement, undefined);
  return [...statements].sort(([a], [b]) => a.start - b.start);
}

/**
 * @param {Declared} declared
 * @param {any} node
 * @param {string} [name]
 * @param {'setup' | 'onMain'} [mark]
 */
function editAt({ text, url }, node, name, mark) {
  const whole =
    text.program.body.find((/** @type {any} */ each) => each.declaration === node) ?? node;
  const statement = text.source.slice(whole.start, whole.end);
  const nexus = nexusNameIn(text.program);
  return editOf(
    { url, ...positionAt(text.starts, whole.start), text: statement, nexus },
    name,
    mark,
  );
}

/** @param {Declared} declared */
function placeOfDeclaration(declared) {
  const { binding } = declared;
  return editAt(declared, binding.statement ?? binding.identifier).place;
}

/**
 * Whether a script may be a bundle with packages in it. That is told by its source map, or else by
 * the comment that esbuild puts above each file. A minified script tells nothing.
 * @param {Declared} declared
 */
function mayHoldPackages({ text: { source, starts }, url }) {
  const sources = mapOf(url)?.payload.sources;
  if (sources) return sources.some((each) => each.includes('node_modules/'));
  return source.length / starts.length > MINIFIED_LINE || /^\/\/ \S*node_modules\//m.test(source);
}

/**
 * The lines that follow a refusal's first.
 * @param {string} name
 * @param {Declared | undefined} declared
 * @param {readonly unknown[]} values The variable's value, and the parts that lead to the trouble.
 * @returns {string}
 */
function cureFor(name, declared, values) {
  const hint =
    declared && mayHoldPackages(declared)
      ? "If this is a bundled package's code, keep that package external (esbuild: --packages=external). Otherwise:\n"
      : '';
  return hint + cureInSource(name, declared, values);
}

/** @type {typeof cureFor} */
function cureInSource(name, declared, values) {
  const nexus = (declared && !mapOf(declared.url) && nexusNameIn(declared.text.program)) || 'Nexus';
  const where = declared ? `"${name}" is declared at ${placeOfDeclaration(declared)}. ` : '';
  const binding = declared?.binding;
  if (binding?.kind === 'parameter')
    return `${where}It is a parameter, so pass the task the data that it needs from it. If it is a service, make it with ${nexus}.setup(() => …) where it is made, which repeats that on each worker, or reach it through ${nexus}.onMain(${name}).`;
  if (values.some(isLive)) {
    const isRewritable = declared && binding?.node.init && binding.node.id === binding.identifier;
    const line = isRewritable
      ? showEdit(editAt(declared, binding.statement, name, 'onMain'))
      : `  const ${name}OnMain = ${nexus}.onMain(${name});`;
    return `${where}It holds a connection or shared state, so keep it on the main thread:\n\n${line}\n\nEvery call through that gives a promise, which the task has to await.`;
  }
  if (values.some(types.isPromise))
    return `${where}It holds a promise, so await that outside the task, or make it with ${nexus}.setup(async () => …), which repeats that on each worker.`;

  const shared = `If it is a connection or state that has to be shared, use ${nexus}.onMain(${name}) instead`;
  const assignment = declared?.text.scopes?.references.find(
    (each) => each.binding === binding && each.isWrite,
  )?.parent;
  const made = binding?.node.init ?? assignment?.right;
  const isMarked = keyOf((made?.argument ?? made)?.callee ?? {}) === 'setup';
  if (isMarked)
    return `${where}It is not what that set-up returned, nor reached from that by properties. Return it from a set-up of its own.`;
  if (!declared || !made)
    return `${where}Make it with const ${name} = ${nexus}.setup(() => …). ${REPEATS}. ${shared}.`;
  if (drawsOnce(made))
    return `${where}It is made from a value that is drawn once, which ${nexus}.setup would draw again on each worker. Draw that value on the main thread, and pass it to the task as an argument.`;
  const edits = binding?.node.init
    ? statementsFor(declared).map(([node, each]) => editAt(declared, node, each))
    : [editAt(declared, assignment, name)];
  return `${where}Write ${edits.length > 1 ? 'these lines' : 'that line'} as:\n\n${edits.map(showEdit).join('\n')}\n\n${REPEATS}. ${shared}.`;
}

/** @type {Map<string, string>} A task that changes its data mostly does so on every call. */
const curesForChanges = new Map();

/**
 * What follows the message about changed data. It is worked out on the worker, from the file.
 * @param {string} name
 * @param {{ file?: string | undefined, line: number, column: number, expression: string }} user
 */
function cureForChange(name, { file = '', line, column, expression }) {
  const key = `${file}:${line}:${column}:${name}`;
  if (!curesForChanges.has(key)) {
    const text = new Text(readSource(file) ?? '');
    const start = text.starts[line] ?? 0;
    const binding = text.scopes?.references.find(
      ({ identifier, binding: each }) =>
        identifier.name === name &&
        identifier.start >= start &&
        each &&
        each.scope.node.start <= start + Math.max(column, 0),
    );
    const isIn =
      binding && binding.identifier.start <= start + Math.max(column, 0) + expression.length;
    const declared =
      isIn && binding.binding?.node.init
        ? { binding: binding.binding, text, url: file }
        : undefined;
    const edits = declared
      ? statementsFor(declared).map(([node, each]) => editAt(declared, node, each))
      : [];
    curesForChanges.set(
      key,
      declared
        ? `.\n"${name}" is declared at ${placeOfDeclaration(declared)}. If it is a cache or scratch space, write:\n\n${edits.map(showEdit).join('\n')}\n\n${REPEATS}`
        : `.\nIf it is a cache or scratch space, write const ${name} = Nexus.setup(() => …). ${REPEATS}`,
    );
  }
  return curesForChanges.get(key);
}

module.exports = { cureFor, cureForChange, placeOfDeclaration };
