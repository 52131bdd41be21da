'use strict';

const { setTimeout } = require('../../timers.js');
const { acceptOn } = require('../handles.js');

/** @import { Handle } from '../handles.js' */
/** @import { Connections } from './connections.js' */
/** @import { Parent } from './parent.js' */
/** @import { Servers } from './servers.js' */

/** The milliseconds between reports of closed connections. */
const REPORT_AFTER = 20;
/** While instances accept directly, the parent needs the reports only to see when to stop that. */
const REPORT_AFTER_DIRECT = 100;

/**
 * Takes the connections that the parent hands over, and those of the listening sockets that it shares.
 * @param {Parent} parent
 * @param {Servers} servers
 * @param {Connections} connections
 */
function acceptConnections(parent, servers, connections) {
  /** @type {Handle[]} */
  const shared = [];
  let isReportDue = false;

  parent.on('connection', ({ id, address }, handle) => {
    // Without a handle, the parent's `check` finds that the connection was dropped.
    if (!handle) return;
    parent.send({ nexus: 'accepted', id, open: connections.open + 1 });
    servers.deliver(address, handle);
  });
  parent.on('check', ({ id }) => parent.send({ nexus: 'checked', id }));
  parent.on('duplicate', ({ id }, handle) => parent.send({ nexus: 'duplicated', id }, handle));
  parent.on('share', ({ address, backlog }, handle) => {
    if (!handle) return;
    shared.push(handle);
    acceptOn(handle, backlog, (connection) => servers.deliver(address, connection));
  });
  parent.on('unshare', () => {
    for (const handle of shared.splice(0)) handle.close();
    report();
  });

  function report() {
    isReportDue = false;
    parent.send({ nexus: 'load', open: connections.open, short: connections.takeShortCount() });
  }

  connections.onClose = () => {
    if (isReportDue) return;
    isReportDue = true;
    setTimeout(report, shared.length > 0 ? REPORT_AFTER_DIRECT : REPORT_AFTER).unref();
  };
}

module.exports = { acceptConnections };
