'use strict';

// The oracle for our scope analysis is eslint-scope.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { analyze } = require('eslint-scope');
const fc = require('fast-check');
const { parseFile } = require('../../lib/syntax/parse.js');
const { Scopes } = require('../../lib/syntax/scopes.js');

/** Each free variable's use, and whether it writes. */
function assertSameFreeVariables(source) {
  const program = parseFile(source);
  const ours = new Scopes(program).references.filter(({ binding }) => !binding);
  const { through } = analyze(program, {
    ecmaVersion: 2026,
    sourceType: 'module',
    fallback: 'iteration',
  }).globalScope;
  const show = (identifier, isWrite) => `${identifier.name} at ${identifier.start} ${isWrite}`;
  assert.deepEqual(
    new Set(ours.map(({ identifier, isWrite }) => show(identifier, isWrite))),
    new Set(through.map((reference) => show(reference.identifier, reference.isWrite()))),
  );
}

test('random programs have the same free variables', () => {
  const name = fc.constantFrom('a', 'b', 'c');
  const fill = (templates, parts) =>
    fc
      .tuple(
        fc.constantFrom(...templates),
        fc.array(fc.record(parts), { minLength: 4, maxLength: 4 }),
      )
      .map(([template, values]) => {
        let next = 0;
        return template.replace(/[NES]/g, (kind) => values[next++ % 4][kind]);
      });
  const { S } = fc.letrec((tie) => ({
    E: fc.oneof(
      { maxDepth: 3 },
      name,
      fill(
        [
          '(N = E)',
          'N++',
          'N.N[E]',
          '({ N, [E]: E })',
          '([N = E, ...N] = E)',
          '({ N: N.N } = E)',
          '((N = E) => E)',
          '(function N(N) { return [arguments, E] })',
          '(class N extends (E) { [E]() {} N = E })',
          '`$' + '{E}`',
        ],
        { N: name, E: tie('E') },
      ),
    ),
    S: fc.oneof(
      { maxDepth: 2 },
      fill(
        [
          'E;',
          'var N = E;',
          'let { N = E } = E;',
          'const [N] = E;',
          'class N { static { var N; E } }',
        ],
        { N: name, E: tie('E') },
      ),
      fill(
        [
          '{ S S }',
          'function N(N = E) { S }',
          'for (let N of E) { S }',
          'for (N in E) { S }',
          'try { S } catch (N) { S }',
          'switch (E) { case E: S }',
          'for (let N = E; E; ) { S } x: { E; break x }',
        ],
        { N: name, E: tie('E'), S: tie('S') },
      ),
    ),
  }));
  fc.assert(
    fc.property(S, S, (first, second) => assertSameFreeVariables(`${first} ${second}`)),
    { seed: 3, numRuns: 400 },
  );
});

test('so do real packages', () => {
  for (const name of ['dayjs', 'decimal.js', 'minisearch'])
    assertSameFreeVariables(fs.readFileSync(require.resolve(name), 'utf8'));
});
