'use strict';

const { checkInteger } = require('../../checks.js');
const { invalidArgument } = require('../../errors.js');

const NAME = /^[\w!#$%&'*+.^`|~-]{1,1024}$/;
const VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;
const MAX_LINES = 1000;

/** The status and the headers of a response, until they are sent. */
class Head {
  status = 200;
  /** @type {Map<string, string[]>} By the name in lower case. */
  #headers = new Map();
  #lines = 0;

  /** @param {unknown} status */
  setStatus(status) {
    this.status = checkInteger('The status', status, 200, 999);
  }

  /**
   * @param {unknown} name
   * @param {unknown} value An array gives a line for each item.
   */
  set(name, value) {
    if (typeof name !== 'string' || !NAME.test(name)) {
      throw invalidArgument("A header's name", 'an HTTP token', name);
    }
    const key = name.toLowerCase();
    const values = Array.isArray(value) ? value.map(String) : [String(value)];
    const lines = this.#lines - (this.#headers.get(key)?.length ?? 0) + values.length;
    const problem =
      lines > MAX_LINES ? `within ${MAX_LINES} lines in all` : findProblem(key, values);
    if (problem) throw invalidArgument(`The header ${name}`, problem, value);
    this.#lines = lines;
    this.#headers.set(key, values);
  }

  /**
   * The lines as Rust takes them. It frames the body itself.
   * @param {boolean} keepLength
   */
  text(keepLength) {
    let text = '';
    for (const [name, values] of this.#headers) {
      if (name === 'transfer-encoding' || (name === 'content-length' && !keepLength)) continue;
      for (const value of values) text += `${name}:${value}\n`;
    }
    return text;
  }
}

/**
 * Gives what the values would have to be, if they are not.
 * @param {string} name
 * @param {string[]} values
 */
function findProblem(name, values) {
  if (!values.every((value) => VALUE.test(value))) {
    return 'Latin-1 text with no line break or control character';
  }
  if (name === 'content-length' && !/^\d{1,15}$/.test(values.join())) return 'a number of bytes';
  if (name === 'transfer-encoding' && !/^chunked$/i.test(values.join())) return "'chunked'";
  return undefined;
}

module.exports = { Head };
