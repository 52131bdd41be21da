'use strict';

// Turns the text of a function or a file into a syntax tree.

const acorn = require('acorn');

const Parser = acorn.Parser.extend(
  (/** @type {any} */ Base) =>
    /** @type {any} */ (
      class extends Base {
        // V8 has found no name declared twice, and acorn's check for that takes quadratic time.
        declareName() {}
        checkLocalExport() {}

        // Node 20 still accepts `import … assert { … }`, which the language has replaced by `with`.
        parseWithClause() {
          if (this.isContextual('assert') && !this.canInsertSemicolon())
            this.type = Reflect.get(acorn.tokTypes, '_with');
          return super.parseWithClause();
        }
      }
    ),
);

/** A function's text is an expression or else a method. */
const FORMS = [
  { isMethod: false, open: '(', close: '\n)' },
  { isMethod: true, open: '({', close: '\n})' },
];

/**
 * @param {string} source
 * @returns {{ program: any, root: any, form: (typeof FORMS)[0], isStrict: boolean }}
 * @throws {SyntaxError}
 */
function parseFunction(source) {
  let failure;
  for (const isStrict of [true, false]) {
    for (const form of FORMS) {
      try {
        /** @type {any} */
        const program = Parser.parse(form.open + source + form.close, {
          ecmaVersion: 'latest',
          sourceType: isStrict ? 'module' : 'script',
          ranges: true,
          allowSuperOutsideMethod: true,
          checkPrivateFields: false,
        });
        const { expression } = program.body[0];
        const root = form.isMethod ? expression.properties[0].value : expression;
        return { program, root, form, isStrict };
      } catch (error) {
        failure ??= error;
      }
    }
  }
  throw failure;
}

/**
 * tsx puts a CommonJS file's code in a function, after a statement that sets `__filename`.
 * @param {any} program
 */
function unwrapped(program) {
  const [first, second] = program.body;
  const wrapper =
    program.body.length === 2 &&
    first.expression?.left?.name === '__filename' &&
    second.expression?.callee;
  return wrapper?.body?.type === 'BlockStatement'
    ? { ...program, body: wrapper.body.body }
    : program;
}

/**
 * Parses a file of either kind, or some statements of one.
 * @param {string} source
 * @param {acorn.Comment[]} [comments] Gets its comments.
 * @returns {any} Nothing if it is not JavaScript.
 */
function parseFile(source, comments = []) {
  for (const sourceType of /** @type {const} */ (['module', 'script'])) {
    try {
      comments.length = 0;
      const program = Parser.parse(source, {
        ecmaVersion: 'latest',
        sourceType,
        ranges: true,
        allowReturnOutsideFunction: true,
        allowSuperOutsideMethod: true,
        checkPrivateFields: false,
        onComment: comments,
      });
      return unwrapped(program);
    } catch {
      // It may be valid as the other kind.
    }
  }
}

/**
 * Calls `visit` for each of a node's children.
 * @param {any} node
 * @param {(child: any) => unknown} visit
 */
function eachChild(node, visit) {
  for (const key of Object.keys(node)) {
    const value = node[key];
    if (typeof value !== 'object' || value === null || key === 'range') continue;
    if (!Array.isArray(value)) {
      if (typeof value.type === 'string') visit(value);
    } else for (const item of value) if (item) visit(item);
  }
}

/**
 * Calls `visit` for each node, with the nodes above it, nearest last.
 * @param {any} node
 * @param {(node: any, above: any[]) => boolean | void} visit It gives false to skip the children.
 * @param {any[]} [above]
 */
function walk(node, visit, above = []) {
  if (visit(node, above) === false) return;
  above.push(node);
  eachChild(node, (child) => walk(child, visit, above));
  above.pop();
}

/** @param {any} node */
function isFunction(node) {
  return ['FunctionDeclaration', 'FunctionExpression', 'ArrowFunctionExpression'].includes(
    node?.type,
  );
}

/**
 * The name of a member or a property, if the text alone tells it.
 * @param {any} node
 * @returns {string | undefined}
 */
function keyOf(node) {
  const key = node.property ?? node.key;
  if (key?.type === 'Literal') return String(key.value);
  if (node.computed) return undefined;
  return key?.type === 'PrivateIdentifier' ? `#${key.name}` : key?.name;
}

/** @param {any} node Whether it is a call that waits for a promise, as `promise.then(…)` is. */
function isWaiting(node) {
  return (
    node.type === 'CallExpression' &&
    ['then', 'catch', 'finally'].includes(keyOf(node.callee) ?? '')
  );
}

/**
 * Where each line of a text starts, as V8 counts lines.
 * @param {string} source
 */
function lineStarts(source) {
  return [
    0,
    ...Array.from(source.matchAll(/\r\n?|[\n\u2028\u2029]/g), (end) => end.index + end[0].length),
  ];
}

/**
 * The line and column of an offset, both from 0.
 * @param {readonly number[]} starts
 * @param {number} offset
 */
function positionAt(starts, offset) {
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (starts[middle] <= offset) low = middle;
    else high = middle - 1;
  }
  return { line: low, column: offset - starts[low] };
}

module.exports = {
  eachChild,
  isFunction,
  isWaiting,
  keyOf,
  lineStarts,
  parseFile,
  parseFunction,
  positionAt,
  walk,
};
