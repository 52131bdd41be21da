'use strict';

const { AsyncResource } = require('node:async_hooks');

/**
 * The async context in which the package was loaded. What outlives a call is started in it, so that
 * it neither retains that call's stores nor passes them on.
 */
const rootContext = new AsyncResource('nexus-parallel', { requireManualDestroy: true });

module.exports = { rootContext };
