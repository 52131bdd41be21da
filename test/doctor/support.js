'use strict';

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, fixture } = require('../support/child.js');
const { lend, lendFolder } = require('../support/install.js');
const { isWindows } = require('../support/platform.js');
const { until } = require('../support/probes.js');
const { scratchFolder } = require('../support/scratch.js');

const COMMAND = path.join(ROOT, 'lib', 'cli', 'main.js');
const SPIN = 'function spin(ms) {\n  for (const end = Date.now() + ms; Date.now() <= end; );\n}';
const LISTEN =
  "const server = app.listen(0, '127.0.0.1', () => console.log('http://127.0.0.1:' + server.address().port));";

/** A folder with an app's files, in which this package and both Expresses can be loaded. */
function appFolder(files) {
  const folder = scratchFolder(files);
  lend(folder, 'express', 'express4', 'qrcode');
  lendFolder(folder, 'nexus-parallel', ROOT);
  return folder;
}

/** Starts `nexus doctor`, and waits for the app to print its URL. */
async function startDoctor(t, cwd, args, { env, detached } = {}) {
  const flags = ['--json', 'found.json', ...(isWindows ? ['--require', fixture('ctrl-c.js')] : [])];
  const ctrlC = path.join(cwd, 'ctrl-c');
  fs.rmSync(ctrlC, { force: true });
  const child = spawn(process.execPath, [COMMAND, 'doctor', ...flags, ...args], {
    cwd,
    detached,
    env: { ...process.env, NODE_TEST_CONTEXT: undefined, ...env },
  });
  t.after(() => child.kill('SIGKILL'));
  const closed = once(child, 'close');
  const said = { stdout: '', stderr: '' };
  for (const name of Object.keys(said)) {
    child[name].setEncoding('utf8').on('data', (text) => {
      said[name] += text;
    });
  }
  const findUrl = () => /http:\/\/127\.0\.0\.1:\d+/.exec(said.stdout)?.[0];
  await until(() => findUrl() || child.exitCode !== null);
  assert(findUrl(), said.stderr);

  async function ended() {
    const [code] = await closed;
    const json = JSON.parse(fs.readFileSync(path.join(cwd, 'found.json'), 'utf8'));
    const find = (name) => json.routes.find(({ route }) => route === name);
    return { code, ...said, json, find };
  }
  return {
    child,
    said,
    ended,
    url: findUrl(),
    async get(route, options) {
      const response = await fetch(findUrl() + route, options);
      const text = await response.text();
      assert(response.ok, `${route}: ${response.status} ${text}`);
      return text;
    },
    stop(signal = 'SIGINT') {
      if (isWindows) fs.writeFileSync(ctrlC, '');
      else child.kill(signal);
      return ended();
    },
  };
}

/** Makes the edits of several findings, as a user would: one that two of them share, once. */
function applyEdits(findings) {
  const edits = new Map(
    findings.flatMap((finding) => finding.edits).map((edit) => [JSON.stringify(edit), edit]),
  );
  for (const file of new Set([...edits.values()].map((edit) => edit.file))) {
    const lines = fs
      .readFileSync(file, 'utf8')
      .replace('\uFEFF', '')
      .split(/\r?\n/)
      .map((text) => ({ above: [], text }));
    for (const { line, remove, add } of [...edits.values()].filter((edit) => edit.file === file)) {
      if (remove.length === 0) {
        lines[line - 1].above.push(...add);
      } else {
        assert.deepEqual([lines[line - 1].text], remove);
        [lines[line - 1].text] = add;
      }
    }
    fs.writeFileSync(file, lines.flatMap(({ above, text }) => [...above, text]).join('\n'));
  }
}

/** The findings of routes, but for first calls, which can pass a threshold on a busy machine. */
function remaining({ routes }) {
  return routes.filter(({ route, advice }) => route && !/Nexus\.warm|on first use/.test(advice));
}

module.exports = { COMMAND, LISTEN, SPIN, appFolder, applyEdits, remaining, startDoctor };
