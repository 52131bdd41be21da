'use strict';

// Lines and CSV records as real exports have them, wherever the chunks are cut.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const fc = require('fast-check');
const { IO } = require('nexus-parallel');

/** The chunks that a filter gives for a text that is cut at these sizes, over and over. */
function chunksOf(options, text, sizes, asBytes) {
  const [filter, input] = [new IO.LineFilter(options), asBytes ? Buffer.from(text) : text];
  const outputs = [];
  for (let at = 0, turn = 0; at < input.length; turn++) {
    const end = at + sizes[turn % sizes.length];
    outputs.push(filter.processSync(input.slice(at, end)));
    at = end;
  }
  outputs.push(filter.processSync(null) ?? '');
  return outputs.map((output) => String(Buffer.from(output))).filter(Boolean);
}

for (const [name, options, lines] of [
  ['each kind of line end', {}, ['a\n', 'b\r\n', 'c\r', '\r', '\r\n', '\n', 'd']],
  ['an inch mark', { quote: '"' }, ['1,12" pipe\n', '2,"a\nb"\n', '3,5\'2"\r', '4\r']],
  ['doubled and empty quotes', { quote: '"' }, ['"a""\n""",""\r\n', '"",a"\n', '"a"b"\n', 'c']],
  ['each default separator', { quote: '"' }, ['a;"\n"\t"\r"|"\r\n"\n', 'a "b\n', 'c']],
  ['a chosen separator', { quote: '"', separator: ':' }, ['a,"b\n', 'a:"\n";"\n', 'c']],
  ['a quote after a byte order mark', { quote: '"' }, ['\ufeff"a\nb",c\n', '\ufeff"\n', 'd']],
  ['a bar as the quote', { quote: '|' }, ['a,|\n|\n', 'b|\n', 'c']],
]) {
  test(`a character at a time gives a line at a time, with ${name}`, () => {
    for (const asBytes of [false, true]) {
      assert.deepEqual(chunksOf(options, lines.join(''), [1], asBytes), lines);
    }
  });
}

test('however generated records are cut, each chunk ends where the last whole one does', () => {
  const text = (...pieces) =>
    fc.array(fc.constantFrom(...pieces), { maxLength: 4 }).map((list) => list.join(''));
  const field = fc.oneof(
    text('a', '"', ' ', 'é').map((rest) => `x${rest}`),
    text('a', '""', ',', '\n', '\r', '\r\n').map((content) => `"${content}"`),
  );
  const record = fc
    .tuple(
      fc.array(field, { minLength: 1, maxLength: 3 }),
      fc.constantFrom(...',;\t|'),
      fc.constantFrom('\n', '\r\n', '\r'),
    )
    .map(([fields, separator, end]) => fields.join(separator) + end);
  const property = fc.property(
    fc.array(record, { minLength: 1 }),
    fc.boolean(),
    fc.integer({ min: 1, max: 30 }),
    (records, marked, size) => {
      const lines = marked ? [`\ufeff${records[0]}`, ...records.slice(1)] : records;
      // A record comes out with the chunk that has its end, or for a bare CR the byte after that.
      const expected = new Map();
      let offset = 0;
      for (const line of lines) {
        offset += Buffer.byteLength(line);
        const isLast = offset === Buffer.byteLength(lines.join(''));
        const after = line.endsWith('\r') ? offset : offset - 1;
        const turn = isLast && line.endsWith('\r') ? Infinity : Math.floor(after / size);
        expected.set(turn, (expected.get(turn) ?? '') + line);
      }
      assert.deepEqual(chunksOf({ quote: '"' }, lines.join(''), [size], true), [
        ...expected.values(),
      ]);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('maxLength is for one line, also in a file of bare CRs', () => {
  assert.equal(chunksOf({ maxLength: 3 }, 'abc\r'.repeat(50), [1], true).length, 50);
  assert.throws(() => chunksOf({ maxLength: 3, quote: '"' }, '"abc\r', [1]), /never closed/);
});

test('a separator is checked', () => {
  for (const separator of ['', '\n', '"', '§', 1]) {
    assert.throws(() => new IO.LineFilter({ quote: '"', separator }), /separator must be/);
  }
});
