'use strict';

/** @import { TaskCall } from './task-call.js' */

/**
 * The caller's end of a two-way channel to a running task, which opens its own end with
 * `thread/channel.js`. Messages are encoded as arguments are and keep their order. The task's
 * messages arrive before its result.
 */
class CallChannel {
  /** @type {TaskCall | undefined} */
  #call;
  /** @type {((call: TaskCall) => void)[] | undefined} What waits for the task to open its end. */
  #held = [];

  /** @param {(value: any) => void} onMessage If it throws, the call is aborted. */
  constructor(onMessage) {
    this.onMessage = onMessage;
  }

  /** @param {TaskCall} call */
  attach(call) {
    this.#call = call;
  }

  /** Is called when the task has opened its end. */
  open() {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const action of held) this.#act(action);
  }

  /**
   * A value that is sent before the task listens is encoded only then, so it must not be changed.
   * One that cannot cross aborts the call.
   * @param {unknown} value
   * @param {readonly unknown[]} [moved] Buffers in it that move, in place of being copied.
   */
  send(value, moved) {
    this.#act((call) => call.post(value, moved));
  }

  /**
   * Fires the task's `Nexus.current.signal`, but cancels neither the call nor what it has started.
   * @param {unknown} reason
   */
  notify(reason) {
    this.#act((call) => call.notify(reason));
  }

  /** @param {(call: TaskCall) => void} action */
  #act(action) {
    const call = this.#call;
    if (call?.settled) return;
    if (this.#held || !call) return void this.#held?.push(action);
    try {
      action(call);
    } catch (error) {
      call.abort(error);
    }
  }
}

module.exports = { CallChannel };
