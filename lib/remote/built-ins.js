'use strict';

/**
 * The built-in tasks that can run elsewhere, each with the number of arguments before its options.
 * Those that touch a file, a stream or a canvas are left out on purpose.
 */
const BUILT_INS = Object.freeze({
  hash: 2,
  transcode: 3,
  'image.metadata': 1,
  'image.resize': 1,
  'qrcode.toBuffer': 1,
  'qrcode.toDataURL': 1,
  'qrcode.toString': 1,
});

module.exports = { BUILT_INS };
