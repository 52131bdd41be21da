'use strict';

// Runs the JavaScript tests on another platform's Node and addon, under an emulator. That is slow,
// so it runs one file at a time and keeps each result, and `--resume` leaves out those that passed.

const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { ROOT, fail } = require('./command.js');
const { testFiles } = require('./test-files.js');

/**
 * The command that runs a test file, with its output in `log` and its scratch files in `temporary`.
 * @typedef {(file: string, log: string, temporary: string) =>
 *   { program: string, args: string[], env: NodeJS.ProcessEnv, stop?: () => void }} Command
 */
/** @typedef {(nodeVersion: string) => Command} Emulator It installs what it needs first. */
/** @typedef {{ passed: boolean, pass: number, fail: number, skipped: number }} Result */

/** @type {Record<string, { prepare: Emulator }>} */
const EMULATORS = {
  'linux-arm64-gnu': require('./emulators/qemu.js'),
  'win32-x64': require('./emulators/wine.js'),
};

const USAGE = `Usage: npm run test:emulated -- PLATFORM [OPTIONS] [PART OF A TEST'S PATH]...

  PLATFORM        ${Object.keys(EMULATORS).join(' or ')}
  --node VERSION  An exact version of Node. Default: this one
  --resume        Leave out the files that passed in earlier runs
  --timeout S     How long one file may take, in seconds. Default: 3600`;

function readArguments() {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: {
        node: { type: 'string' },
        resume: { type: 'boolean' },
        timeout: { type: 'string' },
      },
    });
    const [platform, ...parts] = positionals;
    const timeout = Number(values.timeout ?? 3600) * 1000;
    if (!Object.hasOwn(EMULATORS, platform) || !(timeout > 0)) fail(USAGE);
    return {
      platform,
      parts,
      timeout,
      node: values.node ?? process.versions.node,
      resume: values.resume,
    };
  } catch (error) {
    return fail(`${/** @type {Error} */ (error).message}\n\n${USAGE}`);
  }
}

/**
 * @param {Command} command
 * @param {string} file
 * @param {string} log
 * @param {number} timeout
 * @returns {Promise<Result>}
 */
async function runFile(command, file, log, timeout) {
  const temporary = fs.mkdtempSync(path.join(os.tmpdir(), 'nexus-emulated-'));
  fs.mkdirSync(path.dirname(log), { recursive: true });
  fs.writeFileSync(log, '');
  const { program, args, env, stop } = command(file, log, temporary);
  const child = spawn(program, args, {
    cwd: ROOT,
    stdio: 'ignore',
    env: { ...process.env, ...env },
  });
  const timer = setTimeout(() => (stop ? stop() : child.kill('SIGKILL')), timeout);
  const [code] = await once(child, 'exit');
  clearTimeout(timer);
  fs.rmSync(temporary, { recursive: true, force: true, maxRetries: 3 });

  const output = fs.readFileSync(log, 'utf8');
  /** @param {string} name */
  const total = (name) => Number(new RegExp(`^[#ℹ] ${name} (\\d+)`, 'm').exec(output)?.[1] ?? 0);
  const failed = total('fail') + total('cancelled');
  // A process that ends before it has printed its totals has not passed, whatever its exit code.
  const passed = code === 0 && failed === 0 && total('tests') + total('suites') > 0;
  return { passed, pass: total('pass'), fail: failed, skipped: total('skipped') };
}

/** @param {Result[]} results */
function describe(results) {
  /** @param {'pass' | 'fail' | 'skipped'} key */
  const sum = (key) => results.reduce((total, result) => total + result[key], 0);
  return `${sum('pass')} passed, ${sum('fail')} failed, ${sum('skipped')} skipped`;
}

async function main() {
  const { platform, parts, node, resume, timeout } = readArguments();
  const files = testFiles(parts);
  if (!fs.existsSync(path.join(ROOT, 'prebuilds', `${platform}.node`))) {
    fail(`There is no addon for ${platform}. Run "npm run pack:all -- ${platform}" first.`);
  }
  const command = EMULATORS[platform].prepare(node);
  const folder = path.join(ROOT, 'target', 'emulated', `${platform}-node-${node}`);

  /** @type {Result[]} */
  const results = [];
  for (const file of files) {
    const [log, record] = ['log', 'json'].map((ending) => path.join(folder, `${file}.${ending}`));
    const earlier = resume && fs.existsSync(record) && JSON.parse(fs.readFileSync(record, 'utf8'));
    const start = Date.now();
    const result = earlier?.passed ? earlier : await runFile(command, file, log, timeout);
    results.push(result);
    if (result === earlier) continue;
    fs.writeFileSync(record, JSON.stringify(result));
    const seconds = Math.round((Date.now() - start) / 1000);
    console.log(
      `${result.passed ? 'ok    ' : 'FAILED'} ${file}: ${describe([result])}, ${seconds} s`,
    );
  }

  const good = results.filter(({ passed }) => passed).length;
  console.log(`\n${good} of ${files.length} files passed. Tests: ${describe(results)}.`);
  console.log(`The output of each file is in ${path.relative(ROOT, folder)}.`);
  process.exitCode = good === files.length ? 0 : 1;
}

main();
