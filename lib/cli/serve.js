'use strict';

const { parseArgs } = require('node:util');
const { fromText } = require('../checks.js');
const { misuse } = require('../errors.js');

const USAGE = `Usage: nexus serve FILE [options]

Runs a copy of the app in FILE on each core, behind one port.
SIGHUP reloads it. SIGTERM and SIGINT let its requests finish, and stop it.

Options:
  -p, --port N            Default: $PORT, or 3000. 0 picks a free one
      --host ADDRESS      Default: where the app listens, or all addresses
  -i, --instances N       Default: one for each core
      --start-timeout MS  Time to load the app. Default: 60000
      --drain-timeout MS  Time to finish requests. Default: 10000
  -h, --help              Show this text`;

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
    },
  });
  if (positionals.length !== 1) {
    const message = `nexus serve takes one file, as in "nexus serve app.js", but got ${positionals.length}`;
    throw misuse(message);
  }
  const { serve } = require('../serve/index.js');
  const { host, port } = await serve(positionals[0], {
    port: fromText(values.port),
    host: values.host,
    instances: fromText(values.instances),
    startTimeout: fromText(values['start-timeout']),
    drainTimeout: fromText(values['drain-timeout']),
  });
  const url = `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
  console.log(`Serving ${positionals[0]} on ${url} (process ${process.pid})`);
}

module.exports = { USAGE, main };
