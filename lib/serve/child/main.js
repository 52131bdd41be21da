'use strict';

// The entry file of an instance.

const { setTimeout } = require('../../timers.js');
const { CONFIG_VARIABLE, VERSION, packError } = require('../protocol.js');
const { acceptConnections } = require('./accept.js');
const { startApp } = require('./app.js');
const { Connections } = require('./connections.js');
const { shareMetrics } = require('./metrics.js');
const { Parent } = require('./parent.js');
const { Servers } = require('./servers.js');
const { Shutdown } = require('./shutdown.js');
const { watchParent } = require('./watchdog.js');

/** An app that listens and is still loading after this many milliseconds may be calling itself. */
const SERVE_WHILE_LOADING_AFTER = 100;

/** @type {import('../protocol.js').InstanceConfig} */
const config = JSON.parse(process.env[CONFIG_VARIABLE] ?? '');
delete process.env[CONFIG_VARIABLE];
if (config.version !== VERSION) {
  console.error(
    'nexus: nexus-parallel has changed on disk, which takes a restart and not a reload',
  );
  process.exit(1);
}

const parent = new Parent();
const connections = new Connections();
const shutdown = new Shutdown(parent, connections);
const servers = new Servers(config, parent, connections, shutdown);

/**
 * The parent ends the process once it has the error.
 * @param {unknown} error
 */
function fail(error) {
  parent.send({ nexus: 'failed', error: packError(error) });
}

/** @param {Error} error */
function failUnlessHandled(error) {
  if (process.listenerCount('uncaughtException') === 1) fail(error);
}

watchParent(config.parent);
shareMetrics(parent, connections);
acceptConnections(parent, servers, connections);
servers.once('listening', () => {
  setTimeout(() => parent.send({ nexus: 'listening' }), SERVE_WHILE_LOADING_AFTER).unref();
});
servers.on('failure', fail);

// This is the usual way for a cluster worker to retire. The original would leave it alive but deaf.
const worker = Reflect.get(require('node:cluster'), 'worker');
worker.disconnect = () => {
  shutdown.retire();
  return worker;
};

process.on('uncaughtException', failUnlessHandled);
startApp(config, servers, parent).then(() => {
  // One more turn of the loop lets the app's first callbacks throw their errors.
  setTimeout(() => {
    process.off('uncaughtException', failUnlessHandled);
    parent.send({ nexus: 'ready' });
  }, 1);
}, fail);
