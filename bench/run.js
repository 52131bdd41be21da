'use strict';

// npm run bench [-- [--write] NAME…]. With --write, the results go into docs/performance.md.

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { publish } = require('./harness/publish.js');
const { machine, markdown } = require('./harness/report.js');

const { values, positionals } = parseArgs({
  options: { write: { type: 'boolean' } },
  allowPositionals: true,
});
const all = fs
  .readdirSync(path.join(__dirname, 'claims'))
  .map((file) => path.basename(file, '.js'));
const names = positionals.length > 0 ? positionals : all;

/** @param {string} name */
async function runClaim(name) {
  if (!all.includes(name)) throw new Error(`No benchmark ${name}. There are: ${all.join(', ')}`);
  console.log(`\n## ${name}\n`);
  /** @type {import('./harness/report.js').Table[]} */
  const tables = await require(`./claims/${name}.js`)();
  console.log([...tables.map(markdown), `${machine()}.`].join('\n\n'));
  if (values.write) publish(name, tables);
}

if (names.length === 1) {
  runClaim(names[0]).then(
    () => process.exit(),
    (error) => {
      console.error(error);
      process.exit(1);
    },
  );
} else {
  // A process each, so that no benchmark inherits another's heap, threads or compiled code.
  for (const name of names) {
    const args = [__filename, name, ...(values.write ? ['--write'] : [])];
    if (spawnSync(process.execPath, args, { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
  }
}
