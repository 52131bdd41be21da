'use strict';

// The filters that run in Rust.

const { checkOptions } = require('../../checks.js');
const specs = require('../../tasks/filter-specs.js');
const { invalidState } = require('../errors.js');
const { requireOwnFlush } = require('./chain.js');
const { DIGEST, FLUSH, NativeFilter } = require('./native.js');

/** @import { Base64Options, TranscodeOptions } from '../../../types/codecs.js' */

class EncodingConversionFilter extends NativeFilter {
  /**
   * @param {string} from
   * @param {string} to
   * @param {TranscodeOptions} [options]
   */
  constructor(from, to, options) {
    super(specs.transcodeSpec(from, to, checkOptions(options, ['fatal', 'bom'])));
  }
}

class Base64EncodeFilter extends NativeFilter {
  /** @param {Base64Options} [options] */
  constructor(options) {
    super(specs.base64Spec(checkOptions(options, ['url'])));
  }
}

class Base64DecodeFilter extends NativeFilter {
  constructor() {
    super({ kind: 'base64Decode' });
  }
}

class GzipFilter extends NativeFilter {
  /** @param {{ level?: number, flush?: boolean }} [options] */
  constructor(options) {
    super(specs.gzipSpec(checkOptions(options, ['level', 'flush'])));
  }

  async flush() {
    requireOwnFlush(this);
    return this[FLUSH]();
  }
}

class GunzipFilter extends NativeFilter {
  /** @param {{ maxOutput?: number }} [options] */
  constructor(options) {
    super(specs.gunzipSpec(checkOptions(options, ['maxOutput'])));
  }
}

class HashFilter extends NativeFilter {
  /** @param {string} algorithm */
  constructor(algorithm) {
    super({ kind: 'hash', algorithm: specs.checkAlgorithm(algorithm) });
  }

  /** @param {unknown} [encoding] */
  digest(encoding) {
    const [format, digest] = [specs.digestFormat(encoding), this[DIGEST]()];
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
