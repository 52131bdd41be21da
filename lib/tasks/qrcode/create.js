'use strict';

// `create`, and the objects that describe its symbol.

const { checkOptions } = require('../../checks.js');
const { NativeTask } = require('../../native/pool.js');
const { readContent } = require('./content.js');
const { MODES } = require('./modes.js');

/** @import * as Public from '../../../types/qrcode.js' */

/**
 * @typedef {object} SymbolParts
 * @property {number} version
 * @property {Public.QRCodeMaskPattern} mask
 * @property {Buffer} modules
 * @property {Buffer} reserved
 * @property {{ mode: number, bytes: Buffer }[]} segments
 */

/** @type {NativeTask<SymbolParts>} */
const createTask = new NativeTask('qr.create');

/** @implements {Public.BitMatrix} */
class BitMatrix {
  /**
   * @param {number} size
   * @param {Uint8Array} data
   * @param {Uint8Array} reserved
   */
  constructor(size, data, reserved) {
    this.size = size;
    this.data = new Uint8Array(data);
    this.reservedBit = new Uint8Array(reserved);
  }

  /** @type {Public.BitMatrix['get']} */
  get(row, column) {
    return this.data[row * this.size + column];
  }

  /** @type {Public.BitMatrix['set']} */
  set(row, column, value, reserved) {
    this.data[row * this.size + column] = Number(value);
    if (reserved) this.reservedBit[row * this.size + column] = 1;
  }

  /** @type {Public.BitMatrix['xor']} */
  xor(row, column, value) {
    this.data[row * this.size + column] ^= Number(value);
  }

  /** @type {Public.BitMatrix['isReserved']} */
  isReserved(row, column) {
    return this.reservedBit[row * this.size + column];
  }
}

/** @type {Record<Public.ModeId, (length: number) => number>} */
const BITS = {
  Numeric: (length) => Math.ceil((length * 10) / 3),
  Alphanumeric: (length) => Math.ceil((length * 11) / 2),
  Byte: (length) => length * 8,
  Kanji: (length) => length * 13,
};

class Segment {
  /**
   * @param {number} indicator
   * @param {Buffer} bytes
   * @param {Map<number, string>} characters The character behind each Shift JIS code.
   */
  constructor(indicator, bytes, characters) {
    const mode = Object.values(MODES).find(({ bit }) => bit === indicator);
    this.mode = /** @type {Public.Mode} */ (mode);
    /** @type {string | Uint8Array} */
    this.data = mode === MODES.byte ? new Uint8Array(bytes) : bytes.toString('latin1');
    if (mode === MODES.kanji) {
      /** @type {(_: unknown, index: number) => string | undefined} */
      const character = (_, index) => characters.get(bytes.readUint16BE(index * 2));
      this.data = Array.from({ length: bytes.length / 2 }, character).join('');
    }
  }

  getLength() {
    return this.data.length;
  }

  getBitsLength() {
    return BITS[this.mode.id](this.data.length);
  }
}

/** @type {typeof Public.create} */
function create(text, options) {
  const { errorCorrectionLevel, version, maskPattern, toSJISFunc } = checkOptions(options);
  /** @type {Map<number, string>} */
  const characters = new Map();
  /** @type {Public.QRCodeToSJISFunc} */
  const remembering = (character) => {
    const code = toSJISFunc?.(character);
    characters.set(Number(code), character);
    return code;
  };
  const { args, level } = readContent(text, {
    errorCorrectionLevel,
    version,
    maskPattern,
    toSJISFunc: typeof toSJISFunc === 'function' ? remembering : toSJISFunc,
  });
  const symbol = createTask.runHere(args);
  const segments = symbol.segments.map(({ mode, bytes }) => new Segment(mode, bytes, characters));
  return {
    modules: new BitMatrix(17 + 4 * symbol.version, symbol.modules, symbol.reserved),
    version: symbol.version,
    errorCorrectionLevel: { bit: level },
    maskPattern: symbol.mask,
    segments: /** @type {Public.GeneratedQRCodeSegment[]} */ (segments),
  };
}

module.exports = { create };
