'use strict';

const { NexusError } = require('../../errors.js');

/** @import * as Public from '../../../index.js' */

/**
 * @param {URL | string} url
 * @param {string} reason
 * @param {Public.ErrorCode} [code]
 */
function importError(url, reason, code = 'ERR_NEXUS_IMPORT') {
  const shown = Object.assign(new URL(url), { username: '', password: '' });
  return new NexusError(code, `Cannot import ${shown}: ${reason}`);
}

module.exports = { importError };
