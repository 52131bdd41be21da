// biome-ignore-all lint/suspicious/noExplicitAny: the constraint that any function meets

import type { CallOptions } from '../index.js';

type AnyFunction = (...args: any[]) => any;

export interface TaskCallOptions extends CallOptions {
  /** Buffers and ports among the arguments that move to the worker, and are unusable here after. */
  transfer?:
    | ReadonlyArray<ArrayBufferLike | ArrayBufferView | import('node:worker_threads').MessagePort>
    | undefined;
  /** Among waiting calls, a higher number goes first. Default: 0. */
  urgency?: number | undefined;
}

export interface OffloadOptions {
  /** The name in traces and metrics. An offloaded export's is `name.export`. */
  name?: string | undefined;
  /** The most calls that run at once. A module's exports share the limit. Default: no limit. */
  concurrency?: number | undefined;
}

export interface TaskOptions extends OffloadOptions {
  /** The outer variables by name, for where there is no `node:inspector`. */
  scope?: Record<string, unknown> | undefined;
}

type Streamed<Item, Return> = AsyncIterable<Item> & {
  next(): Promise<IteratorResult<Item, Return>>;
  return(): Promise<IteratorResult<Item, Return>>;
};

/** What calling a task gives: a promise, or for a generator something to read with `for await`. */
export type TaskResult<Result> = 0 extends 1 & Result
  ? Promise<any> & Streamed<any, any>
  : [Awaited<Result>] extends [never]
    ? Promise<never>
    : [Awaited<Result>] extends [
          Generator<infer Item, infer Return> | AsyncGenerator<infer Item, infer Return>,
        ]
      ? Streamed<Awaited<Item>, Return>
      : Promise<Awaited<Result>>;

/** A function that runs on a worker. */
export interface Task<Fn extends AnyFunction> {
  (...args: Parameters<Fn>): TaskResult<ReturnType<Fn>>;
  /** The same task, with these options for each call. */
  with(options: TaskCallOptions): Task<Fn>;
}

/**
 * Makes a function run on a worker, along with what it closes over: data and helpers are copied at
 * the first call, and modules are loaded again. Changing captured data is an error.
 */
export function task<Fn extends AnyFunction>(fn: Fn, options?: TaskOptions): Task<Fn>;

/** Runs a function on a worker once. It captures anew on each call. */
export function run<Fn extends AnyFunction>(
  fn: Fn,
  ...args: Parameters<Fn>
): TaskResult<ReturnType<Fn>>;

/** A module's exported functions, as tasks. */
export type Offloaded<Exports> = {
  [Name in keyof Exports as Exports[Name] extends AnyFunction
    ? Name
    : never]: Exports[Name] extends AnyFunction ? Task<Exports[Name]> : never;
} & (Exports extends AnyFunction ? { default: Task<Exports> } : unknown);

/**
 * Makes each export of a module a task. Each worker loads the module once, and keeps its state.
 * @param module An absolute path or a `file:` URL.
 * @example const reports = offload<typeof import('./reports.js')>(require.resolve('./reports.js'));
 */
export function offload<Exports = Record<string, AnyFunction>>(
  module: string | URL,
  options?: OffloadOptions,
): Offloaded<Exports>;

export const current: {
  /**
   * Fires when the running task is aborted or times out. It can be read in a synchronous loop.
   * Outside a task, it is the request's signal under `cancelOnDisconnect`, and else never fires.
   */
  readonly signal: AbortSignal;
};

/** An integer that all threads share. Capture it or pass it as an argument. */
export interface Atomic {
  readonly value: number;
  /** Adds `amount` (default: 1), and gives the new value. It throws past a safe integer. */
  add(amount?: number): number;
  store(value: number): void;
  /** Stores `value` if the current value is `expected`. Gives the value that it found. */
  compareExchange(expected: number, value: number): number;
}

/** Makes a shared counter. Its values are safe integers. */
export function atomic(value?: number): Atomic;

// biome-ignore lint/complexity/noUselessEmptyExport: without it, every declaration here is exported
export {};
