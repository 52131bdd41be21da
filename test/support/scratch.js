'use strict';

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

/** An empty folder outside the checkout, removed when the process exits. */
function scratchFolder(files = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'nexus-test-')));
  process.setMaxListeners(process.getMaxListeners() + 1);
  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
  return folder;
}

module.exports = { scratchFolder };
