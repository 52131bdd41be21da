'use strict';

const { execFile, execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { promisify } = require('node:util');

/** The servers run on the benchmark's Node. Artillery may need a newer one. */
const NODE = process.env.ARTILLERY_NODE || process.execPath;
const PROGRAM = path.join(__dirname, 'node_modules', 'artillery', 'bin', 'run');
const env = {
  ...process.env,
  ARTILLERY_DISABLE_TELEMETRY: 'true',
  PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD: '1',
};
delete env.ARTILLERY_CLOUD_API_KEY;

function installArtillery() {
  const version = execFileSync(NODE, ['--version'], { encoding: 'utf8' }).trim();
  if (version.localeCompare('v22.18', 'en', { numeric: true }) < 0) {
    throw new Error(
      `Artillery needs Node 22.18, not ${version}. Set ARTILLERY_NODE to a newer node`,
    );
  }
  if (fs.existsSync(PROGRAM)) return;
  execFileSync('npm', ['ci', '--ignore-scripts'], { cwd: __dirname, env, stdio: 'inherit' });
}

/**
 * @param {string} scenario A file in this folder.
 * @param {string} environment
 * @param {string} target
 * @returns {Promise<{ counters: Record<string, number>, summaries: Record<string, any> }>}
 */
async function runArtillery(scenario, environment, target) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'nexus-artillery-'));
  const output = path.join(folder, 'report.json');
  try {
    const args = [PROGRAM, 'run', '-q', '-t', target, '-e', environment, '-o', output, scenario];
    await promisify(execFile)(NODE, args, { cwd: __dirname, env, timeout: 120_000 });
    return JSON.parse(fs.readFileSync(output, 'utf8')).aggregate;
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

module.exports = { installArtillery, runArtillery };
