'use strict';

// `Nexus.onMain`: a handle through which tasks call a function or an object on the main thread.

const { parentScope } = require('../../calls/control.js');
const { invalidArgument, misuse } = require('../../errors.js');
const { addresses, reviveHandle, setHandleReviver } = require('../../values/handles.js');
const { isPoolWorker } = require('../pool.js');
const { Reply } = require('../shared/protocol.js');
const { makeHandle } = require('./handle.js');
const { PendingCall } = require('./pending-call.js');
const { decodeRequest, encodeRequest } = require('./request.js');
const { anchorOf, callTarget, isLazy, register } = require('./targets.js');

/** @import { Address } from '../../values/handles.js' */

/**
 * The place of the call to `onMain`, if it is at the top level of a module. Such a line runs once on
 * each thread that loads the module, so it names the same thing on all of them.
 */
function topLevelSite() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.stackTraceLimit = 3;
    Error.prepareStackTrace = (_, frames) => frames;
    /** @type {{ stack?: NodeJS.CallSite[] }} */
    const trace = {};
    Error.captureStackTrace(trace, onMain);
    // The first frame may be that of the stand-in which loaded this file.
    const frame = trace.stack?.find((each) => !each.getFileName()?.endsWith('lazy.js'));
    const isTopLevel =
      frame?.getEnclosingLineNumber() === 1 &&
      frame.getEnclosingColumnNumber() === 1 &&
      !frame.getFunctionName();
    if (!isTopLevel) return undefined;
    return `${frame.getFileName()}:${frame.getLineNumber()}:${frame.getColumnNumber()}`;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/**
 * Calls a handle on the main thread. For a task in `sameThread` mode it makes the copies and the
 * refusals that a worker would.
 * @param {Address} address
 * @param {unknown[]} args
 */
function invokeHere(address, args) {
  const scope = parentScope.getStore();
  const local = scope && 'root' in scope ? require('../local-call.js') : undefined;
  const call = new PendingCall(address.path);
  const serve = async () => {
    const linker = local && new local.IdentityLinker();
    const copied = linker && decodeRequest(encodeRequest(address, args, [], linker), linker.table);
    // The function is the main thread's code, and no part of the task.
    const result = copied
      ? parentScope.run(
          { signal: scope?.signal, call: scope?.call },
          callTarget,
          address,
          copied.args,
        )
      : callTarget(address, args);
    // By the next turn the caller has shown whether it goes on to build a query.
    await undefined;
    if (isLazy(result) && call.isChained) return;
    const value = await result;
    try {
      call.settle(Reply.RETURNED, local ? local.copy(value, 'result') : value);
    } catch (error) {
      call.settle(Reply.UNSENDABLE, error);
    }
  };
  serve().catch((error) => call.settle(Reply.THREW, error));
  return call.promise;
}

if (!isPoolWorker)
  setHandleReviver((id, path) => makeHandle({ anchor: anchorOf(id), path }, invokeHere));

/** @type {typeof import('../../../index.js').onMain} */
function onMain(target) {
  if (Object(target) !== target)
    throw invalidArgument('The target', 'a function, or an object with methods', target);
  if (addresses.has(/** @type {any} */ (target))) return /** @type {any} */ (target);
  if (target instanceof Promise)
    throw misuse('Nexus.onMain was given a promise. Await it first, or pass a function that does');
  const site = topLevelSite();
  if (!isPoolWorker)
    return /** @type {any} */ (
      makeHandle({ anchor: register(target, site), path: [] }, invokeHere)
    );
  if (site) return /** @type {any} */ (reviveHandle(site, []));
  throw misuse(
    'Nexus.onMain was called inside a function on a worker, where its target is not the main ' +
      "thread's. Call it at the top level of a module, or on the main thread and pass the handle in",
  );
}

module.exports = { onMain };
