'use strict';

const { AsyncResource } = require('node:async_hooks');

class RootContext extends AsyncResource {
  /** Tells Jest's search for open handles that this keeps nothing alive. */
  hasRef() {
    return false;
  }
}

/**
 * The async context in which the package was loaded. What outlives a call is started in it, so that
 * it neither retains that call's stores nor passes them on.
 */
const rootContext = new RootContext('nexus-parallel', { requireManualDestroy: true });

module.exports = { rootContext };
