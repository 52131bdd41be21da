import type { Pool } from './pools.js';

export interface SetupOptions<Result> {
  /** Runs on a worker before it is closed, recycled or released. It is captured like a task. */
  dispose?: ((result: Awaited<Result>) => unknown) | undefined;
  /** The pools whose workers run the set-up. Default: every pool. */
  pools?: readonly Pool[] | undefined;
}

/**
 * Calls `fn` now and gives its result. It also runs once on each worker, in the order of the `setup`
 * calls and before any later task. A task that captures the result, or an object reached from it by
 * properties, gets the worker's counterpart. It starts no thread.
 * @throws {NexusError} If `fn` cannot be captured. It is then not called.
 */
export function setup<Result>(fn: () => Result, options?: SetupOptions<Result>): Result;

/** How the instances of a class cross to and from tasks. Both functions run on both sides. */
export interface ValueType<Value = unknown, Encoded = unknown> {
  /** What both sides of a remote call know it by. Other calls need none. */
  name?: string | undefined;
  /** It is matched by `instanceof`, and the first match in the list wins. */
  class: (abstract new (...args: never[]) => Value) | ((...args: never[]) => Value);
  /** Gives anything that can cross. */
  encode: (value: Value) => Encoded;
  decode: (encoded: Encoded) => Value;
}
