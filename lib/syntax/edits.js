'use strict';

// Rewrites a statement so that it runs inside `Nexus.setup`, or gives its value to `Nexus.onMain`.

const { importsOf } = require('./imports.js');
const { isFunction, isWaiting, parseFile, walk } = require('./parse.js');

/** The most lines that are tried for a statement of which only the start is known. */
const MAX_LINES = 60;

/** @param {any} root */
function hasAwait(root) {
  let isFound = false;
  walk(root, (node) => {
    isFound ||= node.type === 'AwaitExpression' || node.await === true;
    return !isFunction(node);
  });
  return isFound;
}

/**
 * The part of an expression that does the work. What waits for it stays on the main thread.
 * @param {any} expression
 */
function workIn(expression) {
  let node = expression;
  for (;;) {
    if (isWaiting(node)) node = node.callee.object;
    else if (node.type === 'AwaitExpression' || node.operator === 'void') node = node.argument;
    else return node;
  }
}

/**
 * @param {string} text One statement, or an expression.
 * @param {string} nexus What the file calls this package.
 * @param {string} [name] Of several variables that it declares, the one to rewrite.
 * @param {'setup' | 'onMain'} [mark]
 * @returns {string | undefined} Nothing if it cannot be read.
 */
function withMark(text, nexus, name, mark = 'setup') {
  const [first] = parseFile(text)?.body ?? [];
  if (!first) return undefined;
  const node = first.declaration ?? first;
  // The import stays, since the file's other imports may need it and are loaded before any statement.
  if (node.type === 'ImportDeclaration')
    return `${text.slice(node.start, node.end).replace(/;$/, '')}; await ${nexus}.setup(() => import(${node.source.raw}));`;
  /** @param {any} declarator */
  const declares = ({ id }) => name === undefined || id.type !== 'Identifier' || id.name === name;
  let whole = node.declarations?.find(declares)?.init ?? node.argument;
  if (node.type === 'ExpressionStatement') whole = node.expression;
  else if (first.type === 'ExportDefaultDeclaration') whole = node;
  // What a variable or an export is given is the result. Any other assignment is the effect.
  while (whole?.type === 'AssignmentExpression' && name !== undefined) whole = whole.right;

  if (mark === 'onMain')
    return (
      whole &&
      `${text.slice(first.start, whole.start)}${nexus}.onMain(${text.slice(whole.start, whole.end)})${text.slice(whole.end, first.end)}`
    );

  const work = whole ? workIn(whole) : node;
  const code = text.slice(work.start, work.end);
  const isChange =
    ['AssignmentExpression', 'UpdateExpression'].includes(work.type) || work.operator === 'delete';
  const isEffect = !whole || (isChange && node.type === 'ExpressionStatement');
  const body = isEffect
    ? `{ ${code.replace(/;$/, '')}; }`
    : code.startsWith('{') || isChange
      ? `(${code})`
      : code;
  const call = hasAwait(work)
    ? `await ${nexus}.setup(async () => ${body})`
    : `${nexus}.setup(() => ${body})`;
  return text.slice(first.start, work.start) + call + text.slice(work.end, first.end);
}

/** @param {string} text Whether it uses the `this` of the code around it, which cannot be captured. */
function usesThis(text) {
  let isFound = false;
  walk(parseFile(text) ?? {}, (node) => {
    isFound ||= node.type === 'ThisExpression';
    return !['FunctionExpression', 'FunctionDeclaration', 'ClassBody'].includes(node.type);
  });
  return isFound;
}

/**
 * The statement that starts on a line of a file that cannot be parsed whole, such as TypeScript.
 * @param {string} source
 * @param {number} line From 0.
 */
function statementAt(source, line) {
  const lines = source.split(/\r?\n/).slice(line, line + MAX_LINES);
  for (let count = 1; count <= lines.length; count++) {
    const text = lines.slice(0, count).join('\n').trim();
    const goesOn = /^\s*\??\./.test(lines[count] ?? '');
    if (!goesOn && parseFile(text)?.body.length === 1) return text;
  }
}

/**
 * What a file calls this package, if it has a name for the whole of it.
 * @param {any} program
 */
function nexusNameIn(program) {
  const whole = importsOf(program).find(
    ({ specifier, path }) =>
      specifier === 'nexus-parallel' && path.every((key) => key === 'default'),
  );
  return whole?.local;
}

module.exports = { nexusNameIn, statementAt, usesThis, withMark };
