'use strict';

// Gives a thread the globals and the module loader of a program. The main thread and each worker of
// the pool load this, so that a task's modules load there as they did here.

const Module = require('node:module');
const { pathToFileURL } = require('node:url');
const { getEnvironmentData } = require('node:worker_threads');
const { COMMAND } = require('../workers/shared/protocol.js');

const program = /** @type {import('./run.js').Program} */ (getEnvironmentData(COMMAND));

require('../register.js');
Object.assign(Nexus, { script: program.entry });

/** @type {Function | undefined} */
const registerHooks = Reflect.get(Module, 'registerHooks');
if (registerHooks) {
  const { initialize, load, resolve } = require('./loader/hooks.js');
  initialize(program);
  registerHooks({ load, resolve });
} else {
  Module.register(pathToFileURL(require.resolve('./loader/hooks.js')), { data: program });
}
