'use strict';

/** @typedef {string | Buffer} Text */

const [LF, CR] = [10, 13];
/** A byte order mark, as a character and as the bytes of UTF-8. The first field starts after it. */
const MARKS = ['\ufeff', '\xef\xbb\xbf'];

/** @type {(text: Text, index: number) => number} */
const codeAt = (text, index) => (typeof text === 'string' ? text.charCodeAt(index) : text[index]);

/** Finds where lines end in a text that comes in chunks, passing over the quoted fields of CSV. */
class LineScanner {
  /** The text so far ends inside a quoted field. */
  quoted = false;
  /** The text so far ends in a closing quote, which another quote would turn into a doubled one. */
  #afterQuote = false;
  #lastCode = LF;
  /** The first four characters, which is enough to see a quote after a byte order mark. */
  #start = '';

  /**
   * @param {string | undefined} quote
   * @param {string} separators A field starts after each of these characters.
   */
  constructor(quote, separators) {
    this.quote = quote;
    this.separators = separators;
  }

  /** The text so far ends in a CR, and only the next character shows if that is half of a CRLF. */
  get afterReturn() {
    return this.#lastCode === CR && !this.quoted;
  }

  /** @param {Text} text Gives the index in it after the last whole line, or -1 if none is whole. */
  scan(text) {
    if (text.length === 0) return -1;
    const earlier = this.afterReturn ? 0 : -1;
    const bounds = this.quote ? this.#unquotedSpans(text, this.quote) : [0, text.length];
    this.#lastCode = codeAt(text, text.length - 1);
    for (let span = bounds.length - 2; span >= 0; span -= 2) {
      for (let end = bounds[span + 1]; end > bounds[span]; end--) {
        const code = codeAt(text, end - 1);
        if (code === LF || (code === CR && end < text.length)) return end;
      }
    }
    return earlier;
  }

  /** @type {(text: Text, quote: string) => number[]} Gives each span's start and end, in one list. */
  #unquotedSpans(text, quote) {
    const seen = this.#start.length;
    this.#start += text.slice(0, 4 - seen).toString('latin1');
    const mark = MARKS.find((each) => this.#start.startsWith(each));
    const firstField = mark ? mark.length - seen : -1;
    // Bytes are searched much faster for a number than for a string.
    const needle = /** @type {any} */ (typeof text === 'string' ? quote : quote.charCodeAt(0));
    const bounds = this.quoted ? [] : [0];
    let afterQuote = this.#afterQuote ? 0 : -1;
    for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + 1)) {
      const before = at > 0 ? codeAt(text, at - 1) : this.#lastCode;
      if (this.quoted) afterQuote = at + 1;
      else if (at !== afterQuote && at !== firstField && !this.#endsField(before)) continue;
      bounds.push(this.quoted ? at + 1 : at);
      this.quoted = !this.quoted;
    }
    this.#afterQuote = afterQuote === text.length;
    if (!this.quoted) bounds.push(text.length);
    return bounds;
  }

  /** @param {number} code */
  #endsField(code) {
    return code === LF || code === CR || this.separators.includes(String.fromCharCode(code));
  }
}

module.exports = { LineScanner };
