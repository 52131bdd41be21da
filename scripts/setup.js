'use strict';

// Makes a clone ready to run: builds the addon, and installs the project's npm packages and those
// of each folder named as an argument. It is quick when nothing has changed.

const path = require('node:path');
const { run } = require('./command.js');
const { installPackages } = require('./packages.js');

run(process.execPath, [path.join(__dirname, 'build.js')]);
installPackages(['.', ...process.argv.slice(2)]);
