'use strict';

// Runs a program of the Linux machine, such as Redis, from a test under Wine. Wine can start one,
// but gives no pipes, signals or exit code for it, so those go through files.

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { EventEmitter, once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { PassThrough } = require('node:stream');
const { scratchFolder } = require('./scratch.js');

// The program is killed when its folder goes, which happens however the test ends.
const SUPERVISOR = `
folder=$(dirname "$0")
cd "$1" && shift
"$@" >"$folder/output" 2>&1 &
while kill -0 $! 2>/dev/null; do
  [ -d "$folder" ] || kill -KILL $!
  [ -f "$folder/signal" ] && kill -"$(cat "$folder/signal")" $! && rm "$folder/signal"
  sleep 0.05
done
wait $!
echo $? >"$folder/draft" && mv "$folder/draft" "$folder/status"
`;

const toHost = (word) => (/^Z:\\/i.test(word) ? word.slice(2).replaceAll('\\', '/') : word);

/** Like `spawn`, but both of the program's outputs come as `stdout`. */
function spawnOnHost(program, args, { cwd = process.cwd() } = {}) {
  const folder = scratchFolder({ 'supervisor.sh': SUPERVISOR, output: '' });
  const [script, output, status, signal] = ['supervisor.sh', 'output', 'status', 'signal'].map(
    (name) => path.join(folder, name),
  );
  const words = [script, cwd, program, ...args].map(toHost);
  spawnSync('start', ['/unix', '/bin/sh', ...words], { stdio: 'ignore' });

  const child = Object.assign(new EventEmitter(), {
    stdout: new PassThrough(),
    stderr: new PassThrough(),
    kill(name) {
      if (!fs.existsSync(folder)) return;
      fs.writeFileSync(`${signal}.draft`, name.replace('SIG', ''));
      fs.renameSync(`${signal}.draft`, signal);
      const pause = new Int32Array(new SharedArrayBuffer(4));
      while (fs.existsSync(signal) && !fs.existsSync(status)) Atomics.wait(pause, 0, 0, 5);
    },
  });
  let taken = 0;
  const timer = setInterval(() => {
    const hasEnded = fs.existsSync(status);
    const bytes = fs.readFileSync(output);
    if (bytes.length > taken) child.stdout.write(bytes.subarray(taken));
    taken = bytes.length;
    if (!hasEnded) return;
    clearInterval(timer);
    child.emit('close', Number(fs.readFileSync(status, 'utf8')), null);
  }, 50);
  return child;
}

/** Resolves once the program has succeeded. */
async function runOnHost(program, args, options) {
  assert.equal((await once(spawnOnHost(program, args, options), 'close'))[0], 0);
}

module.exports = { runOnHost, spawnOnHost };
