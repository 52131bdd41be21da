'use strict';

const { NexusError } = require('../errors.js');

/** @returns {typeof import('@opentelemetry/api')} */
function load() {
  try {
    return require('@opentelemetry/api');
  } catch (cause) {
    const message =
      'nexus-parallel/otel needs the package @opentelemetry/api. Run "npm install @opentelemetry/api"';
    throw new NexusError('ERR_NEXUS_IMPORT', message, { cause });
  }
}

module.exports = { api: load() };
