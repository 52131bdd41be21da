#!/usr/bin/env node
'use strict';

// The `nexus` command: reads its arguments, and hands over to a subcommand or to a program.

const { parseArgs } = require('node:util');
const { NexusError, misuse } = require('../errors.js');

/** @typedef {{ USAGE: string, main(args: string[]): Promise<void>, ownArguments?(args: string[]): string[] }} Subcommand */

/** @type {Record<string, () => Subcommand>} */
const SUBCOMMANDS = {
  doctor: () => require('./doctor.js'),
  serve: () => require('./serve.js'),
  worker: () => require('./worker.js'),
};

const USAGE = `Usage: nexus [options] <file> [arguments]
       nexus <command> [arguments]

Runs a file as an ES module, with the global Nexus and with imports of URLs.

Options:
  --concurrency=N  Threads in each pool (default: one for each core)
  --lock=FILE      Where imported URLs are pinned (default: nexus-lock.json beside the file)
  --frozen         Refuse any URL that the lock file does not have
  -v, --version    Print the version
  -h, --help       Print this text

Commands:
  doctor           Find what blocks an app's event loop (see nexus doctor --help)
  serve            Run an HTTP app on every core (see nexus serve --help)
  worker           Run tasks from a BullMQ queue (see nexus worker --help)`;

const OPTIONS = /** @type {const} */ ({
  concurrency: { type: 'string' },
  lock: { type: 'string' },
  frozen: { type: 'boolean' },
  version: { type: 'boolean', short: 'v' },
  help: { type: 'boolean', short: 'h' },
  // Nexus.js takes this one, and ignores it too.
  silent: { type: 'boolean' },
});

/**
 * Our options end at the file. All that follows it is the program's.
 * @param {string[]} args
 */
function readArguments(args) {
  const { tokens } = parseArgs({ args, options: OPTIONS, strict: false, tokens: true });
  const end = tokens.find(({ kind }) => kind === 'positional')?.index ?? args.length;
  const { values } = parseArgs({ args: args.slice(0, end), options: OPTIONS });
  return { ...values, file: args.at(end), args: args.slice(end + 1) };
}

/**
 * @param {Subcommand} subcommand
 * @param {string[]} args
 */
async function runSubcommand(subcommand, args) {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const own = subcommand.ownArguments?.(args) ?? args.slice(0, end);
  if (own.includes('--help') || own.includes('-h')) console.log(subcommand.USAGE.trimEnd());
  else await subcommand.main(args);
}

/** @param {string[]} args */
async function main(args) {
  const [first, ...rest] = args;
  if (Object.hasOwn(SUBCOMMANDS, first)) return runSubcommand(SUBCOMMANDS[first](), rest);

  const { help, version, file, ...options } = readArguments(args);
  if (help) return console.log(USAGE);
  if (version) return console.log(require('../../package.json').version);
  if (!file) throw misuse(`Name a file to run\n\n${USAGE}`);
  if (Object.hasOwn(SUBCOMMANDS, file)) {
    const message = `Write "${file}" before any option, or "./${file}" to run a file of that name`;
    throw misuse(message);
  }
  require('./run.js').run(file, options);
}

/** @param {any} error */
function fail(error) {
  const isMisuse = /^ERR_(NEXUS_INVALID_ARGUMENT$|PARSE_ARGS_)/.test(error?.code);
  // A stack helps only where the fault may be in code.
  const isExplained = isMisuse || (error instanceof NexusError && !error.cause) || error?.syscall;
  console.error('nexus:', isExplained ? error.message : error);
  process.exit(isMisuse ? 2 : 1);
}

main(process.argv.slice(2)).catch(fail);
