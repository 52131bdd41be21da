'use strict';

// Prints one figure of what capture costs the main thread. It takes the figure's name and a size.

const { AsyncLocalStorage } = require('node:async_hooks');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { pathToFileURL } = require('node:url');
const Nexus = require('../../lib/index.js');

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'nexus-bench-'));
process.on('exit', () => fs.rmSync(folder, { recursive: true }));

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

function write(name, text) {
  fs.writeFileSync(path.join(folder, name), text);
  return path.join(folder, name);
}

const SALT = 'salt';
const digest = (text) =>
  createHash('md5')
    .update(SALT + text)
    .digest('hex');
const FACTOR = 3;
const scale = (n) => n * FACTOR;

/** The longest time for which the event loop stands still during a call, in milliseconds. */
async function longestStall(call) {
  await sleep(20);
  let [last, longest] = [performance.now(), 0];
  const tick = () => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  };
  const timer = setInterval(tick, 1);
  await call();
  tick();
  clearInterval(timer);
  return longest;
}

/** The milliseconds until a call returns its promise. */
async function timeToSubmit(call) {
  const start = performance.now();
  const pending = call();
  const time = performance.now() - start;
  await pending;
  return time;
}

/** The microseconds of one action, in the best of some batches. */
async function inBatches(action) {
  const batches = [];
  while (batches.length < 12)
    batches.push(await timeToSubmit(() => Promise.all(times(200, action))));
  return (Math.min(...batches) * 1000) / 200;
}

/** A task that uses so many functions of its file, each with 15 constants. */
function functionsFile(name, count) {
  const lines = [
    ...times(count * 15, (n) => `const c${n} = ${n};`),
    ...times(count, (n) => `const f${n} = () => ${times(15, (k) => `c${n * 15 + k}`).join('+')};`),
    `module.exports = (Nexus) => Nexus.run(() => ${times(count, (n) => `f${n}()`).join('+')});`,
  ];
  return require(write(name, lines.join('\n')));
}

/** A task that uses a function of each of so many modules. */
function modulesFile(name, count) {
  const lines = [
    ...times(
      count,
      (n) =>
        `const f${n} = require(${JSON.stringify(write(`${n}-${name}`, 'module.exports = () => 1;'))});`,
    ),
    `module.exports = (Nexus) => Nexus.run(() => ${times(count, (n) => `f${n}()`).join('+')});`,
  ];
  return require(write(name, lines.join('\n')));
}

async function growth(makeFile, size) {
  await makeFile('warm-up.cjs', 15)(Nexus);
  const start = makeFile('task.cjs', size);
  return timeToSubmit(() => start(Nexus));
}

const FIGURES = {
  closure: () => inBatches((n) => Nexus.run(() => scale(n))),
  inspector() {
    const { inspectFunction } = require('../../lib/capture/internals.js');
    return inBatches((n) => void inspectFunction(() => scale(n)));
  },
  task() {
    const task = Nexus.task((text) => digest(text));
    return longestStall(() => task('a'));
  },
  run: () => longestStall(() => Nexus.run((text) => digest(text), 'a')),
  async context(size) {
    const files = times(size, (n) => write(`route-${n}.mjs`, `export const handle = () => ${n};`));
    const imports = files.map((file) => `import '${pathToFileURL(file)}';`);
    await import(pathToFileURL(write('routes.mjs', imports.join('\n'))));
    const storage = new AsyncLocalStorage();
    Nexus.configure({ context: [storage] });
    const task = Nexus.task((text) => digest(text));
    return longestStall(() => storage.run({ id: 1 }, task, 'a'));
  },
  functions: (size) => growth(functionsFile, size),
  modules: (size) => growth(modulesFile, size),
};

Nexus.configure({ threads: 1 });
FIGURES[process.argv[2]](Number(process.argv[3])).then((figure) => console.log(String(figure)));
