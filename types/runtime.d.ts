// biome-ignore-all lint/suspicious/noExplicitAny: what evaluated code gives is unknown to us

import type { EventEmitter } from './emitter.js';

/** This package's version. */
export const version: string;

/** The absolute path of the app's entry file, or an empty string if there is none. */
export const script: string;

export namespace Scheduler {
  export type TaskStatus = 'created' | 'pending' | 'active' | 'finished' | 'aborted';

  /** A function to schedule, which can be watched and aborted. */
  export class Task extends EventEmitter<{ completed: []; aborted: [] }> {
    constructor(fn: () => unknown);
    readonly status: TaskStatus;
    /** Whether it could be stopped. A plain function cannot be, once it runs. */
    abort(): boolean;
  }

  /**
   * Runs a function later, and prints what it throws. A plain one runs on this thread, and one made
   * by `Nexus.task` on a worker.
   */
  export function schedule(work: Task | (() => unknown)): void;

  /** Names the calling thread. */
  export const threadId: string;

  /** The threads in a pool. */
  export const concurrency: number;
}

/** A fresh global scope. It is no sandbox: never run untrusted code in it. */
export class Context {
  /** @param globals Copied into the scope. */
  constructor(globals?: object);
  /** What the evaluated code assigned to `exports`. */
  readonly exports: any;
  /** Gives the value of the last expression. `filename` and `line` are for stack traces. */
  eval(source: string, filename?: string, line?: number): any;
}

/** Loads a CommonJS file at once. A relative path starts from the working directory. */
export class Module {
  constructor(path: string);
  readonly exports: any;
}
