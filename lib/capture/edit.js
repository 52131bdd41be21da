'use strict';

// Shows a statement where the user wrote it, and rewritten with `Nexus.setup`.

const { statementAt, usesThis, withMark } = require('../syntax/edits.js');
const { readSource } = require('./files.js');
const { originalPlace } = require('./source-maps.js');

/**
 * A statement of a script, as V8 has it. Lines and columns count from 0.
 * @typedef {object} Statement
 * @property {string} url The script's name, or its file.
 * @property {number} line
 * @property {number} column
 * @property {string} text
 * @property {number[] | undefined} [inner] The range of `text` to rewrite, if not all of it.
 * @property {string | undefined} nexus What the file calls this package.
 */

/** A message shows no longer statement than this, since it may hold a whole table or template. */
const LONGEST = 4000;

/**
 * @param {Statement} statement
 * @param {string} [name] The variable that it declares.
 * @param {'setup' | 'onMain'} [mark]
 * @returns {{ place: string, edit: string, isIgnored: boolean }}
 */
function editOf(
  { url, line, column, text: compiled, inner, nexus = 'Nexus' },
  name,
  mark = 'setup',
) {
  const place = originalPlace(url, line, column);
  const original = place.isMapped ? (readSource(place.file) ?? '') : '';
  const written = place.isMapped && !inner ? statementAt(original, place.line) : undefined;
  const text = written ?? compiled;
  // A transpiler gives the package a name of its own, and drops the comments.
  const called = place.isMapped ? 'Nexus' : nexus;
  const around = original.split('\n').slice(Math.max(place.line - 1, 0), place.line + 1);
  const [start, end] = inner ?? [0, text.length];
  const part =
    end - start <= LONGEST ? withMark(text.slice(start, end), called, name, mark) : undefined;
  const whole =
    part && inner && text.length <= LONGEST ? text.slice(0, start) + part + text.slice(end) : part;
  const note =
    mark === 'setup' && usesThis(text.slice(start, end))
      ? ' // Read what it needs of `this` into variables first.'
      : '';
  const edit = whole && whole + note;
  return {
    place: `${place.file}:${place.line + 1}`,
    edit:
      edit ??
      `${name ? `const ${name} = ` : ''}${called}.${mark}(${mark === 'setup' ? '() => ' : ''}…);`,
    isIgnored: around.some((each, index) =>
      (index === around.length - 1 ? /\/\/\s*nexus-ignore\b/ : /^\s*\/\/\s*nexus-ignore\b/).test(
        each,
      ),
    ),
  };
}

/**
 * An edit as it stands in a message.
 * @param {{ place: string, edit: string }} edit
 */
function showEdit({ place, edit }) {
  return `  // ${place}\n  ${edit}`;
}

module.exports = { editOf, showEdit };
