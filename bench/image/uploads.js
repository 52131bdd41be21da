'use strict';

const { photo } = require('../../test/image/photo.js');

/** A 6-megapixel JPEG and a 2-megapixel PNG. */
async function uploads() {
  return {
    jpeg: await (await photo(3000, 2000))().jpeg({ quality: 90 }).toBuffer(),
    png: await (await photo(1732, 1155))().png({ adaptiveFiltering: true }).toBuffer(),
  };
}

module.exports = { uploads };
