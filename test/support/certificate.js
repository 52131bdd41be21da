'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { output } = require('./child.js');
const { isWine } = require('./platform.js');
const { scratchFolder } = require('./scratch.js');
const { runOnHost } = require('./wine.js');

/** A self-signed certificate for names such as `IP:127.0.0.1,DNS:localhost`. */
async function certificate(names = 'IP:127.0.0.1') {
  const cwd = scratchFolder();
  const command =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test ' +
    `-addext subjectAltName=${names} -keyout key.pem -out cert.pem`;
  const args = command.split(' ');
  await (isWine ? runOnHost : output)('openssl', args, { cwd });
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => fs.readFileSync(path.join(cwd, name)));
  return { key, cert, file: path.join(cwd, 'cert.pem') };
}

module.exports = { certificate };
