'use strict';

// `nexus doctor`: runs an app under the recorder, and turns the recording into findings.

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { invalidArgument, misuse } = require('../errors.js');
const { DEFAULT_THRESHOLD, checkThreshold } = require('../monitor/index.js');
const { checkSupport } = require('../monitor/observer.js');
const { advise } = require('./advice/index.js');
const { diagnose } = require('./findings.js');
const { findEntry, loaderFlags } = require('./entry.js');
const { runApp } = require('./launch.js');
const { toJson, toText } = require('./output.js');
const { readRecording } = require('./recording.js');
const { toHtml } = require('./report/index.js');

/**
 * @typedef {object} Options
 * @property {string[]} args The app's.
 * @property {string[]} nodeFlags
 * @property {unknown} threshold
 * @property {unknown} maxBlock
 * @property {string} out
 * @property {string | undefined} json
 */

/**
 * Finds out now, and not after a long session, that a report cannot be written.
 * @param {string} flag
 * @param {string} file
 */
function checkOutput(flag, file) {
  if (file === '' || fs.statSync(file, { throwIfNoEntry: false })?.isDirectory()) {
    throw invalidArgument(flag, 'the path of a file', file);
  }
  // "nexus doctor --json server.js 3000" lacks a value, and must not cost the user their program.
  if (/\.[cm]?[jt]sx?$/.test(file)) throw misuse(`${flag} names ${file}, which is source code`);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.accessSync(fs.existsSync(file) ? file : path.dirname(file), fs.constants.W_OK);
}

/**
 * @param {string} file
 * @param {Options} options
 * @returns {Promise<number>} The exit code.
 */
async function doctor(file, { args, nodeFlags, out, json, ...limits }) {
  checkSupport();
  const maxBlock =
    limits.maxBlock === undefined ? Infinity : checkThreshold('--max-block', limits.maxBlock);
  // A block that fails the run has to be among the findings.
  const threshold = Math.min(
    checkThreshold('--threshold', limits.threshold ?? DEFAULT_THRESHOLD),
    maxBlock,
  );
  const entry = findEntry(file);
  const flags = [...process.execArgv, ...nodeFlags];
  flags.push(...loaderFlags(entry, flags));
  checkOutput('--out', out);
  if (json !== undefined) checkOutput('--json', json);

  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'nexus-doctor-'));
  try {
    console.error(`nexus doctor: watching ${file}. Send it traffic, then press Ctrl-C.`);
    const { code, pid } = await runApp([...flags, entry, ...args], { folder, threshold });
    const recording = await readRecording(folder, pid, threshold);
    const findings = await advise(diagnose(recording), recording.files);
    const result = { entry, recording, findings };
    console.log(toText(result));
    if (json !== undefined) fs.writeFileSync(json, toJson(result));
    fs.writeFileSync(out, toHtml(result));
    console.log(`The report is in ${out}`);
    const worst = Math.max(0, ...findings.map(({ worstMs }) => worstMs));
    if (worst <= maxBlock) return code;
    console.error(
      `nexus doctor: a block took ${Math.ceil(worst)} ms, and --max-block is ${maxBlock}`,
    );
    return code || 1;
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

module.exports = { doctor };
