'use strict';

// The filters that run in Rust.

const { checkInteger, checkOptions } = require('../../checks.js');
const {
  base64Recipe,
  checkAlgorithm,
  digestFormat,
  transcodeRecipe,
} = require('../../tasks/recipes.js');
const { invalidState } = require('../errors.js');
const { NativeFilter, digestOf } = require('./native.js');

/** @import { Base64Options, TranscodeOptions } from '../../../types/codecs.js' */

const DEFAULT_LEVEL = 6;
const DEFAULT_MAX_OUTPUT = 16 * 2 ** 30;

class EncodingConversionFilter extends NativeFilter {
  /**
   * @param {string} from
   * @param {string} to
   * @param {TranscodeOptions} [options]
   */
  constructor(from, to, options) {
    super(transcodeRecipe(from, to, checkOptions(options, ['fatal', 'bom'])));
  }
}

class Base64EncodeFilter extends NativeFilter {
  /** @param {Base64Options} [options] */
  constructor(options) {
    super(base64Recipe(checkOptions(options, ['url'])));
  }
}

class Base64DecodeFilter extends NativeFilter {
  constructor() {
    super(['base64.decode']);
  }
}

class GzipFilter extends NativeFilter {
  /** @param {{ level?: number }} [options] */
  constructor(options) {
    const { level = DEFAULT_LEVEL } = checkOptions(options, ['level']);
    // -1 is zlib's Z_DEFAULT_COMPRESSION.
    super(['gzip', level === -1 ? DEFAULT_LEVEL : checkInteger('level', level, 0, 9)]);
  }
}

class GunzipFilter extends NativeFilter {
  /** @param {{ maxOutput?: number }} [options] */
  constructor(options) {
    const { maxOutput = DEFAULT_MAX_OUTPUT } = checkOptions(options, ['maxOutput']);
    super(['gunzip', checkInteger('maxOutput', maxOutput, 0, Infinity)]);
  }
}

class HashFilter extends NativeFilter {
  /** @param {string} algorithm */
  constructor(algorithm) {
    super(['hash', checkAlgorithm(algorithm)]);
  }

  /** @param {unknown} [encoding] */
  digest(encoding) {
    const [format, digest] = [digestFormat(encoding), digestOf(this)];
    if (digest) return format(digest);
    throw invalidState(
      'There is no digest until the data has ended: await the flow or write(null)',
    );
  }
}

module.exports = {
  Base64DecodeFilter,
  Base64EncodeFilter,
  EncodingConversionFilter,
  GunzipFilter,
  GzipFilter,
  HashFilter,
};
