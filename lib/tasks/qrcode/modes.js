'use strict';

/** @import { Mode } from '../../../types/qrcode.js' */

/**
 * The segment modes, densest first, in the shape that `qrcode` shows them.
 * @type {Record<'numeric' | 'alphanumeric' | 'byte' | 'kanji', Mode>}
 */
const MODES = {
  numeric: { id: 'Numeric', bit: 1, ccBits: [10, 12, 14] },
  alphanumeric: { id: 'Alphanumeric', bit: 2, ccBits: [9, 11, 13] },
  byte: { id: 'Byte', bit: 4, ccBits: [8, 16, 16] },
  kanji: { id: 'Kanji', bit: 8, ccBits: [8, 10, 12] },
};

module.exports = { MODES };
