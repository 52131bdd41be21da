'use strict';

const { parseArgs } = require('node:util');
const { fromText } = require('../checks.js');
const { misuse } = require('../errors.js');

const USAGE = `Usage: nexus doctor [options] <file> [arguments]

Runs an app while you send it traffic. On Ctrl-C, or when the app exits, it lists the
routes that blocked the event loop, each with the edit that moves the work.

Options:
  --threshold MS   The shortest block. Default: 50
  --out FILE       The HTML report. Default: nexus-doctor.html
  --json FILE      Also write the findings as JSON
  --max-block MS   Exit with code 1 if any block is longer
  --import MODULE  Passed to Node, as are --require, --loader and --env-file
  -h, --help       Show this text`;

const NODE_OPTIONS = /** @type {const} */ (['env-file', 'require', 'import', 'loader']);

const OPTIONS = /** @type {const} */ ({
  threshold: { type: 'string' },
  out: { type: 'string', default: 'nexus-doctor.html' },
  json: { type: 'string' },
  'max-block': { type: 'string' },
  'env-file': { type: 'string', multiple: true },
  require: { type: 'string', short: 'r', multiple: true },
  import: { type: 'string', multiple: true },
  loader: { type: 'string', multiple: true },
});

/**
 * Our options end at the file. All that follows it is the app's.
 * @param {string[]} args
 */
function ownArguments(args) {
  const { tokens } = parseArgs({ args, options: OPTIONS, strict: false, tokens: true });
  return args.slice(0, tokens.find(({ kind }) => kind === 'positional')?.index);
}

/** @param {string[]} args */
async function main(args) {
  const own = ownArguments(args);
  const { values } = parseArgs({ args: own, options: OPTIONS });
  const [file, ...appArgs] = args.slice(own.length);
  if (!file) throw misuse(`Name the app's file, as in "nexus doctor server.js"\n\n${USAGE}`);
  const { doctor } = require('../doctor/index.js');
  process.exitCode = await doctor(file, {
    args: appArgs,
    nodeFlags: NODE_OPTIONS.flatMap(
      (name) => values[name]?.map((each) => `--${name}=${each}`) ?? [],
    ),
    threshold: fromText(values.threshold),
    maxBlock: fromText(values['max-block']),
    out: values.out,
    json: values.json,
  });
}

module.exports = { USAGE, main, ownArguments };
