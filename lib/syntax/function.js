'use strict';

// What a function's text says: which outer variables it uses, and how.

const { loadIn } = require('./imports.js');
const { lineStarts, parseFunction, positionAt, walk } = require('./parse.js');
const { Scopes } = require('./scopes.js');
const { META, PARENT } = require('./stand-ins.js');

/**
 * @typedef {object} Variable
 * @property {string} name
 * @property {boolean} isAssigned
 * @property {boolean} isEager A class needs it as soon as it is defined.
 * @property {string[][] | undefined} paths Its chains of properties, if to read those is its only use.
 */

/**
 * @typedef {object} Syntax
 * @property {string} expression Evaluates to the function, given its variables.
 * @property {boolean} isStrict Whether it is valid strict code.
 * @property {boolean} isClass
 * @property {Variable[]} variables
 * @property {[via: 'import' | 'require', specifier: string][]} loads The modules that it names.
 * @property {{ line: number, column: number }} anchor The place in `expression` that V8 gives as
 *   the function's.
 * @property {boolean} needsFile It uses `import()` or `import.meta`.
 * @property {string | undefined} obstacle Something that ties it to its surroundings.
 */

const CONSTANTS = ['undefined', 'NaN', 'Infinity'];
/** Transpilers hand these an arrow function's `this`, used or not. */
const ASYNC_HELPERS = /^__(async|awaiter|asyncGenerator|generator)\d*$/;
const CACHE_SIZE = 1000;

/** @type {Map<string, Syntax>} */
const cache = new Map();

/**
 * Whether a node that gives `this` or `super` a meaning of its own encloses this place.
 * @param {any[]} above
 */
function hasOwnThis(above) {
  return above.some((node, index) => {
    if (node.type === 'FunctionExpression') return !isAsyncHelperCall(above[index - 1]);
    return ['FunctionDeclaration', 'PropertyDefinition', 'StaticBlock'].includes(node.type);
  });
}

/** @param {any} node */
function isAsyncHelperCall(node) {
  const name = node?.type === 'CallExpression' && (node.callee.name ?? node.callee.property?.name);
  return Boolean(name) && ASYNC_HELPERS.test(name);
}

/**
 * @param {any} node
 * @param {any[]} above
 * @param {any} root
 */
function findObstacle(node, above, root) {
  const inClass = () => above.some(({ type }) => type === 'ClassBody');
  if (node.type === 'ThisExpression' && !hasOwnThis(above) && !isAsyncHelperCall(above.at(-1))) {
    return 'the `this` of the code around it';
  }
  if (node.type === 'Super' && !inClass()) {
    const method = above.findLast(({ type }) => type === 'FunctionExpression');
    if (!method || method === root) return '`super`';
  }
  if (node.type === 'PrivateIdentifier' && !inClass()) return `the private member #${node.name}`;
  if (node.type === 'CallExpression' && node.callee.name === 'eval') return '`eval`';
  if (
    node.type === 'PropertyDefinition' &&
    above.at(-2) === root &&
    node.static &&
    node.key.type === 'PrivateIdentifier'
  ) {
    return `the static private field #${node.key.name}`;
  }
}

/**
 * The parts of a class that ran when it was defined. V8 keeps no variable for their sake, and
 * running them again could repeat side effects, so their results are copied instead.
 * @param {any} root
 * @returns {[node: any, replacement: string][]}
 */
function definitionTimeParts(root) {
  if (root.type !== 'ClassExpression') return [];
  const statics = root.body.body.filter(
    (/** @type {any} */ member) =>
      member.type === 'StaticBlock' || (member.static && member.type === 'PropertyDefinition'),
  );
  const parent = root.superClass ? [[root.superClass, PARENT]] : [];
  return [...parent, ...statics.map((/** @type {any} */ member) => [member, ';'])];
}

/**
 * @param {string} text
 * @param {[node: any, replacement: string][]} edits
 */
function applyEdits(text, edits) {
  const fromEnd = edits.toSorted(([a], [b]) => b.start - a.start);
  return fromEnd.reduce((edited, [{ start, end }, replacement]) => {
    // Keeping the lines and columns keeps stack traces right.
    const blank = text.slice(start, end).replace(/[^\n]/g, ' ');
    const spare = Math.min(replacement.length, `${blank}\n`.indexOf('\n'));
    return edited.slice(0, start) + replacement + blank.slice(spare) + edited.slice(end);
  }, text);
}

/**
 * V8 places an arrow function at its start, a class at its constructor if it has one, and any other
 * function at its parameters.
 * @param {any} root
 * @param {string} text
 */
function anchorOffset(root, text) {
  if (root.type === 'ArrowFunctionExpression') return root.start;
  if (root.type !== 'ClassExpression') return text.indexOf('(', root.id?.end ?? root.start);
  const made = root.body.body.find((/** @type {any} */ member) => member.kind === 'constructor');
  return (made?.value ?? root).start;
}

/**
 * @param {string} source
 * @returns {Syntax}
 */
function examine(source) {
  const { program, form, isStrict, root } = parseFunction(source);
  const edits = definitionTimeParts(root);
  /** @param {any} node */
  const isKept = (node) =>
    node.start >= root.start &&
    !edits.some(([cut]) => node.start >= cut.start && node.end <= cut.end);

  /** @type {Syntax['loads']} */
  const loads = [];
  /** @type {Map<any, string[]>} The longest chain of properties that starts at each node. */
  const paths = new Map();
  let needsFile = false;
  /** @type {string | undefined} */
  let obstacle;
  walk(program, (node, above) => {
    if (node.type === 'PropertyDefinition' || isKept(node))
      obstacle ??= findObstacle(node, above, root);
    if (!isKept(node)) return;
    const load = loadIn(node);
    if (typeof load?.argument.value === 'string') loads.push([load.via, load.argument.value]);
    const isMeta = node.type === 'MetaProperty' && node.meta.name === 'import';
    if (isMeta) edits.push([node, META]);
    needsFile ||= isMeta || node.type === 'ImportExpression';
    const path = [];
    let start = node;
    for (; start.type === 'MemberExpression' && !start.computed; start = start.object)
      path.unshift(start.property.name);
    if (path.length > 0 && !paths.has(start)) paths.set(start, path);
  });

  /** @type {Map<string, Variable>} */
  const variables = new Map();
  for (const { identifier, scope, isWrite, binding } of new Scopes(program).references) {
    const { name } = identifier;
    // A declared function's name is a variable of the code around it, but a constant in its copy.
    if (isWrite && root.id && binding?.identifier === root.id)
      obstacle ??= 'its own name as a variable that it assigns to';
    if (binding || !isKept(identifier) || CONSTANTS.includes(name)) continue;
    if (name === 'arguments') obstacle ??= 'the `arguments` of the code around it';
    /** @type {Variable} */
    const variable = variables.get(name) ?? {
      name,
      isAssigned: false,
      isEager: false,
      paths: [],
    };
    variables.set(name, variable);
    variable.isAssigned ||= isWrite;
    variable.isEager ||= root.type === 'ClassExpression' && scope.node === root;
    const path = paths.get(identifier);
    if (path) variable.paths?.push(path);
    else variable.paths = undefined;
  }

  const text = form.open + source + form.close;
  let expression = applyEdits(text, edits);
  let anchor = positionAt(lineStarts(text), anchorOffset(root, text));
  if (form.isMethod) {
    // Its name may be computed from a variable that is gone, so the method gets one of ours.
    const head = `({${root.async ? 'async ' : ''}${root.generator ? '*' : ''}method`;
    expression = `${head}${expression.slice(root.start)}.method`;
    anchor = { line: 0, column: head.length };
  }
  const isClass = root.type === 'ClassExpression';
  return {
    expression,
    isStrict,
    loads,
    anchor,
    isClass,
    variables: [...variables.values()],
    needsFile,
    obstacle,
  };
}

/**
 * @param {string} source A function's text.
 * @throws {SyntaxError}
 */
function syntaxOf(source) {
  let syntax = cache.get(source);
  if (!syntax) {
    syntax = examine(source);
    if (cache.size >= CACHE_SIZE) cache.clear();
    cache.set(source, syntax);
  }
  return syntax;
}

module.exports = { anchorOffset, syntaxOf };
