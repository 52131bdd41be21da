'use strict';

// What a function's text says: which outer variables it uses, and how.

const acorn = require('acorn');
const { analyze } = require('eslint-scope');
const { META, PARENT } = require('./recipes.js');

/**
 * @typedef {object} Variable
 * @property {string} name
 * @property {boolean} isAssigned
 * @property {boolean} isEager A class needs it as soon as it is defined.
 * @property {string[] | undefined} members The properties read, if that is its only use.
 */

/**
 * @typedef {object} Syntax
 * @property {string} expression Evaluates to the function, given its variables.
 * @property {boolean} isStrict Whether it is valid strict code.
 * @property {boolean} isClass
 * @property {Variable[]} variables
 * @property {boolean} needsFile It uses `import()` or `import.meta`.
 * @property {string | undefined} obstacle Something that ties it to its surroundings.
 */

const CONSTANTS = ['undefined', 'NaN', 'Infinity'];
/** Transpilers hand these an arrow function's `this`, used or not. */
const ASYNC_HELPERS = /^__(async|awaiter|asyncGenerator|generator)\d*$/;
const CACHE_SIZE = 1000;

/** A function's text is an expression or else a method. */
const FORMS = [
  { open: '(', close: '\n)', pick: (/** @type {any} */ node) => node },
  { open: '({', close: '\n})', pick: (/** @type {any} */ node) => node.properties[0].value },
];

/** @type {Map<string, Syntax>} */
const cache = new Map();

/** @param {string} source */
function parseFunction(source) {
  let failure;
  for (const strict of [true, false]) {
    for (const form of FORMS) {
      try {
        /** @type {any} */
        const program = acorn.parse(form.open + source + form.close, {
          ecmaVersion: 'latest',
          sourceType: strict ? 'module' : 'script',
          ranges: true,
          allowSuperOutsideMethod: true,
          checkPrivateFields: false,
        });
        return { program, form, strict, root: form.pick(program.body[0].expression) };
      } catch (error) {
        failure ??= error;
      }
    }
  }
  throw failure;
}

/**
 * Calls `visit` for each node, with the nodes above it, nearest last.
 * @param {any} node
 * @param {(node: any, above: any[]) => void} visit
 * @param {any[]} [above]
 */
function walk(node, visit, above = []) {
  visit(node, above);
  above.push(node);
  for (const child of Object.values(node).flat()) {
    if (typeof child?.type === 'string') walk(child, visit, above);
  }
  above.pop();
}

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
    // Keeping the line breaks keeps stack traces right.
    const breaks = text.slice(start, end).replace(/[^\n]/g, '');
    return edited.slice(0, start) + replacement + breaks + edited.slice(end);
  }, text);
}

/**
 * @param {string} source
 * @returns {Syntax}
 */
function examine(source) {
  const { program, form, strict, root } = parseFunction(source);
  const edits = definitionTimeParts(root);
  /** @param {any} node */
  const isKept = (node) =>
    node.start >= root.start &&
    !edits.some(([cut]) => node.start >= cut.start && node.end <= cut.end);

  /** @type {Map<any, any>} */
  const parents = new Map();
  let needsFile = false;
  /** @type {string | undefined} */
  let obstacle;
  walk(program, (node, above) => {
    if (node.type === 'PropertyDefinition' || isKept(node))
      obstacle ??= findObstacle(node, above, root);
    if (!isKept(node)) return;
    if (node.type === 'Identifier') parents.set(node, above.at(-1));
    const isMeta = node.type === 'MetaProperty' && node.meta.name === 'import';
    if (isMeta) edits.push([node, META]);
    needsFile ||= isMeta || node.type === 'ImportExpression';
  });

  /** @type {Map<string, Variable>} */
  const variables = new Map();
  const scopes = analyze(program, {
    ecmaVersion: 2026,
    sourceType: strict ? 'module' : 'script',
    ignoreEval: true,
    fallback: 'iteration',
  });
  for (const reference of scopes.globalScope?.through ?? []) {
    const { identifier } = reference;
    const { name } = identifier;
    if (!isKept(identifier) || CONSTANTS.includes(name)) continue;
    if (name === 'arguments') obstacle ??= 'the `arguments` of the code around it';
    const variable = variables.get(name) ?? {
      name,
      isAssigned: false,
      isEager: false,
      members: [],
    };
    variables.set(name, variable);
    variable.isAssigned ||= reference.isWrite();
    variable.isEager ||= reference.from.type === 'class' && reference.from.block === root;
    const parent = parents.get(identifier);
    if (parent?.type === 'MemberExpression' && !parent.computed)
      variable.members?.push(parent.property.name);
    else variable.members = undefined;
  }

  let expression = applyEdits(form.open + source + form.close, edits);
  if (form !== FORMS[0]) {
    // Its name may be computed from a variable that is gone, so the method gets one of ours.
    const head = `({${root.async ? 'async ' : ''}${root.generator ? '*' : ''}method`;
    expression = `${head}${expression.slice(root.start)}.method`;
  }
  const isClass = root.type === 'ClassExpression';
  return {
    expression,
    isStrict: strict,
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

module.exports = { syntaxOf };
