'use strict';

/** Unicode has two readings of these codes. Node's decoder gives the other one. */
const SECOND_READINGS = {
  '〜': 0x8160,
  '‖': 0x8161,
  '−': 0x817c,
  '¢': 0x8191,
  '£': 0x8192,
  '¬': 0x81ca,
};
/** A vendor's row, outside JIS X 0208, which scanners need not know. */
const VENDOR_ROW = 0x87;

/** @type {Map<string, number> | undefined} */
let codes;

function buildTable() {
  const decoder = new TextDecoder('shift_jis');
  const table = new Map(Object.entries(SECOND_READINGS));
  for (let code = 0x8140; code <= 0xeaa4; code = code === 0x9ffc ? 0xe040 : code + 1) {
    const text = decoder.decode(Uint8Array.of(code >> 8, code & 0xff));
    if (text.length === 1 && text !== '\ufffd' && code >> 8 !== VENDOR_ROW) table.set(text, code);
  }
  return table;
}

/** @type {typeof import('../../../types/to-sjis.js')} */
function toSJIS(character) {
  codes ??= buildTable();
  return codes.get(character);
}

module.exports = toSJIS;
