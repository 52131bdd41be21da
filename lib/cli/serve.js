'use strict';

const { parseArgs } = require('node:util');
const { NexusError } = require('../errors.js');

const USAGE = `Usage: nexus serve FILE [options]

Runs a copy of the app that FILE exports on each core, behind one port.
SIGHUP reloads it. SIGTERM and SIGINT let its requests finish, and stop it.

Options:
  -p, --port N            Default: $PORT, or 3000. 0 picks a free one
      --host ADDRESS      Default: all addresses
  -i, --instances N       Default: one for each core
      --start-timeout MS  Time to load the app. Default: 60000
      --drain-timeout MS  Time to finish requests. Default: 10000
  -h, --help              Show this text`;

/**
 * Text that is no number stays as it is, for `serve` to quote in its error.
 * @param {string | undefined} text
 * @returns {any}
 */
function numberOf(text) {
  return text !== undefined && /^(\d+|Infinity)$/.test(text) ? Number(text) : text;
}

/**
 * Resolves once the app is being served.
 * @param {string[]} args
 */
async function main(args) {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      port: { type: 'string', short: 'p' },
      host: { type: 'string' },
      instances: { type: 'string', short: 'i' },
      'start-timeout': { type: 'string' },
      'drain-timeout': { type: 'string' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (values.help) return console.log(USAGE);
  if (positionals.length !== 1) {
    const message = `nexus serve takes one file, as in "nexus serve app.js", but got ${positionals.length}`;
    throw new NexusError('ERR_NEXUS_INVALID_ARGUMENT', message);
  }
  const { serve } = require('../serve/index.js');
  const { host, port } = await serve(positionals[0], {
    port: numberOf(values.port),
    host: values.host,
    instances: numberOf(values.instances),
    startTimeout: numberOf(values['start-timeout']),
    drainTimeout: numberOf(values['drain-timeout']),
  });
  const url = `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
  console.log(`Serving ${positionals[0]} on ${url} (process ${process.pid})`);
}

module.exports = { USAGE, main };
