'use strict';

// The worker's side of one moved request: it makes `req` and `res`, runs the handlers, and decides
// when the call is over.

const { getEventListeners } = require('node:events');
const { parentScope } = require('../../calls/control.js');
const { clearTimeout, setImmediate, setTimeout } = require('../../timers.js');
const { current } = require('../../workers/index.js');
const { requestFields, responseFields } = require('../shared/fields.js');
const { FOLLOW } = require('../shared/followers.js');
const { applyHead } = require('../shared/head.js');
const { Notice, Step } = require('../shared/protocol.js');
const { BodyFeed } = require('./body.js');
const { runChain } = require('./chain.js');
const { ChangeFinder, sureLinker } = require('./changes.js');
const { makeMessages, restoreFields } = require('./messages.js');
const { Reply } = require('./reply.js');
const { wrapAnswers } = require('./wrapped.js');

/** @import { Head } from '../shared/head.js' */
/** @import { Snapshot } from '../shared/protocol.js' */
/** @import { WorkerApp } from './app.js' */
/** @import { CapturedValues } from './captured.js' */
/** @import { Occasion } from './changes.js' */
/** @import { Link } from './link.js' */

/**
 * For how many milliseconds a call waits for a handler whose client has left. One that has heard of it
 * may never answer, or wait for a `drain` that never comes. The handler itself is not stopped.
 */
const GRACE = { told: 1000, working: 30_000 };
/** How often a request that is only waiting for its body to be read looks whether it still is. */
const READ_CHECK = 50;

class Exchange {
  /** How many of the handlers' promises have not settled. */
  #pending = 0;
  /** Whether the handlers may have learnt of a closed connection from their signal. */
  #hasSeenSignal = false;
  #isRunning = false;
  /** Whether the handlers have answered or called `next`. */
  #isHandled = false;
  #isPassedOn = false;
  /** @type {'open' | 'watched' | 'finished' | 'closed'} What is known of the real response. */
  #state = 'open';
  /** @type {(() => void) | undefined} Goes on with `next` once the rest of the body is here. */
  #onRecalled;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #link;
  #captured;
  #request;
  #response;
  #socket;
  #body;
  #reply;
  #changes;
  #isRouted;

  /**
   * @param {Link} link
   * @param {Snapshot} snapshot
   * @param {WorkerApp} app
   * @param {CapturedValues} captured
   */
  constructor(link, snapshot, app, captured) {
    this.#link = link;
    this.#captured = captured;
    this.#isRouted = snapshot.isRouted;
    const take = link.take.bind(link);
    const { request, response, socket } = makeMessages(app, snapshot, take);
    this.#request = request;
    this.#response = response;
    this.#socket = socket;
    this.#body = new BodyFeed(request, snapshot.body, take, () => this.#reviewSoon());
    this.#reply = new Reply(response, snapshot.head, snapshot.isHeadSent, {
      take,
      write: (chunk, encoding, size) => link.write(chunk, encoding, size),
      commit: (occasion) => this.#commit(occasion),
      answered: () => {
        this.#isHandled = true;
        link.flush();
        this.#reviewSoon();
      },
    });
    const wrappers = wrapAnswers(
      response,
      [...snapshot.wrapped, ...app.wrapped],
      this.#reply,
      link,
    );
    // V8 puts a function literal that is assigned to a property in the old generation, where it keeps
    // the whole request from dying young.
    const routersNext = (/** @type {unknown} */ value) => this.#leave(value, true);
    request.next = routersNext;

    const { fields, counterparts } = restoreFields(
      snapshot,
      request,
      response,
      app,
      captured,
      Reflect.get(link.linker, 'table'),
    );
    Object.assign(response, wrappers);
    Object.assign(fields.res, wrappers);
    const read = () => ({
      req: requestFields(request, sureLinker(link.linker)),
      res: responseFields(response, sureLinker(link.linker)),
    });
    this.#changes = new ChangeFinder(read, fields, link.linker, counterparts);
    request[FOLLOW] = this.#follow;
    // Such as for a write after the end, which would else end the worker and every request on it.
    response.on('error', (/** @type {unknown} */ error) => {
      if (response.listenerCount('error') === 1) this.#leave(error, false);
    });
  }

  /** @param {Function[]} handlers */
  run(handlers) {
    this.#isRunning = true;
    const leave = (/** @type {unknown} */ value) => this.#leave(value, false);
    runChain({ handlers, isRouted: this.#isRouted, leave }, this.#request, this.#response);
    this.#isRunning = false;
    this.#review();
    this.#link.listen((notice) => this.#hear(notice));
    if (!this.#link.isDone) process.nextTick(() => this.#watchAbort());
  }

  /** Few requests last beyond their first tick, and a signal costs more than the rest of one. */
  #watchAbort() {
    if (this.#link.isDone) return;
    this.#hasSeenSignal = current.signal.aborted;
    const signal = /** @type {AbortSignal} */ (parentScope.getStore()?.signal);
    // The signal may fire in the middle of the handler's own code, so the events wait.
    const close = () => process.nextTick(() => this.#onAbort());
    if (signal.aborted) close();
    else signal.addEventListener('abort', this.#link.bind(close));
  }

  /** @type {import('../shared/followers.js').Follower} */
  #follow = (result, next) => {
    if (typeof result?.then !== 'function') return;
    this.#pending++;
    const settle = () => {
      this.#pending--;
      if (this.#state === 'closed') this.#isHandled = true;
      this.#review();
    };
    result.then(settle, (/** @type {unknown} */ error) => {
      next(error || new Error('Rejected promise'));
      settle();
    });
  };

  /**
   * Sends the handlers' changes to the request's fields, or fails the call if one would be lost.
   * @param {Occasion} occasion
   */
  #commit(occasion) {
    // A body that nobody has asked for is dropped as soon as the real response is complete.
    if (occasion === 'answer') this.#body.startIfWanted();
    const lost = this.#link.findChange() ?? this.#captured.findChange();
    if (lost) this.#fail(lost);
    else this.#sendChanges(occasion);
  }

  /** @param {Occasion} occasion */
  #sendChanges(occasion) {
    try {
      const changes = this.#changes.find(occasion);
      if (changes) this.#link.take([Step.CHANGE, changes]);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** @param {unknown} error */
  #fail(error) {
    this.#link.fail(error);
    process.nextTick(() => this.#close());
  }

  /**
   * Goes on on the main thread.
   * @param {unknown} value What `next` was called with.
   * @param {boolean} isRouters Whether that was `req.next`, which skips the rest of a route.
   */
  #leave(value, isRouters) {
    if (this.#link.isDone) return this.#link.reportLate(value);
    if (this.#body.isPulling && this.#state !== 'closed') {
      this.#body.stop();
      this.#link.take([Step.RECALL]);
      this.#onRecalled = () => {
        this.#onRecalled = undefined;
        this.#link.take([Step.RETURN_BODY, this.#body.takeUnread()]);
        this.#leave(value, isRouters);
      };
      return;
    }
    const isError = Boolean(value) && value !== 'route' && value !== 'router';
    this.#commit(isError ? 'error' : 'next');
    this.#isPassedOn = true;
    this.#reply.passOn();
    this.#link.next(value, isRouters);
    this.#isHandled = true;
    this.#reviewSoon();
  }

  /** @param {any[]} notice */
  #hear([kind, first, second]) {
    if (kind === Notice.BODY) this.#body.receive(first, second);
    else if (kind === Notice.RECALLED) this.#onRecalled?.();
    else if (kind === Notice.DRAINED) this.#reply.confirm(first);
    else if (kind === Notice.FINISHED) this.#finish(first);
    else if (kind === Notice.TIMEOUT) this.#onTimeout();
    // A body that came whole before the client left still has to reach its listeners.
    else if (this.#body.isWhole) setImmediate(() => this.#close());
    else this.#close();
  }

  /** Does what Node's server does with an idle connection. */
  #onTimeout() {
    const socket = this.#socket;
    const listeners = [this.#response, ...(this.#request.complete ? [] : [this.#request])];
    const heard = listeners.filter((emitter) => emitter.emit('timeout', socket));
    socket.emit('timeout');
    if (heard.length === 0) socket.destroy();
  }

  /** @param {Head} head That of the real response. */
  #finish(head) {
    if (this.#state === 'finished' || this.#state === 'closed') return;
    this.#state = 'finished';
    this.#isHandled = true;
    if (!this.#response.headersSent) applyHead(this.#response, head);
    this.#response.statusCode = head[0];
    this.#body.dropIfUnread();
    this.#reply.finish(true);
    this.#reviewSoon();
  }

  /** The call was aborted, and the main thread listens no more. */
  #onAbort() {
    this.#onRecalled = undefined;
    this.#link.mute();
    this.#close();
  }

  /** Emits what Node does when a connection closes under a request. */
  #close() {
    if (this.#state === 'closed') return this.#review();
    const request = this.#request;
    const isStreaming = this.#response.headersSent || this.#body.isPulling;
    const isTold =
      this.#hasSeenSignal ||
      this.#isListenedTo() ||
      request.listenerCount('close') + getEventListeners(current.signal, 'abort').length > 0;
    // A handler that has cut the connection itself has given its answer.
    this.#isHandled ||= this.#socket.destroyed;
    this.#state = 'closed';
    this.#reply.abandon();
    this.#socket.disconnect();
    request.destroy(abortedError());
    if (this.#link.isDone) return;
    const isWorking = !isStreaming && (this.#pending > 0 || !isTold);
    this.#setTimer(() => this.#end(), isWorking ? GRACE.working : GRACE.told);
    // The listeners come first, since they may still call `next`.
    setImmediate(() => {
      if (this.#response.headersSent || this.#link.isMuted) this.#isHandled = true;
      this.#review();
    });
  }

  /** Whether the handlers wait to hear that the real response is complete. */
  #isListenedTo() {
    const response = this.#response;
    // Node's response has a listener of its own on the socket.
    const others = this.#socket.listenerCount('close') - 1;
    return (
      this.#reply.hasCallbacks ||
      response.listenerCount('finish') + response.listenerCount('close') + others > 0
    );
  }

  /** Listeners are often added just after `end`, so nothing is decided in the same tick. */
  #reviewSoon() {
    if (!this.#isRunning) process.nextTick(() => this.#review());
  }

  /** Ends the call once nothing more can come of it. */
  #review() {
    if (!this.#isHandled || this.#link.isDone) return;
    if (this.#state === 'open' && this.#isListenedTo()) {
      this.#state = 'watched';
      this.#link.take([Step.WATCH]);
    }
    if (this.#state === 'open' && this.#reply.isEnded) {
      this.#state = 'finished';
      this.#body.dropIfUnread();
      this.#reply.finish(false);
    }
    if (this.#state === 'watched' || this.#pending > 0 || this.#onRecalled) return;
    if (this.#body.isPulling && this.#state !== 'closed') {
      if (!this.#body.isAbandoned) return this.#setTimer(() => this.#review(), READ_CHECK);
      // The main thread drops the rest, and a reader that wakes up must not take it for whole.
      this.#socket.disconnect();
      this.#request.destroy(abortedError());
    }
    this.#end();
  }

  /**
   * @param {() => void} action
   * @param {number} milliseconds
   */
  #setTimer(action, milliseconds) {
    if (this.#timer) clearTimeout(this.#timer);
    this.#timer = setTimeout(action, milliseconds);
  }

  #end() {
    if (this.#timer) clearTimeout(this.#timer);
    // Handlers often note something for a logger just after they answer.
    if (!this.#isPassedOn && !this.#link.isMuted && !this.#link.isDone) this.#sendChanges('answer');
    this.#link.end();
  }
}

/** The error with which Node ends a request whose body will not come. */
function abortedError() {
  return Object.assign(new Error('aborted'), { code: 'ECONNRESET' });
}

module.exports = { Exchange };
