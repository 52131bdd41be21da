import type { ResourceLimits } from 'node:worker_threads';
import type { Stats } from '../index.js';
import type { all, map } from './parallel.js';
import type { Route } from './route.js';
import type { offload, run, task } from './tasks.js';

/** Where an option takes `null`, that is its default. */
export interface PoolOptions {
  /** The name in warnings, traces and metrics. */
  name?: string | undefined;
  /** Threads in the pool, 1 to 255. Default: `NEXUS_THREADS`, or the cores the process may use. */
  threads?: number | undefined;
  /** The threads' niceness, from 0 (as the event loop) to 19 (lowest). Default: 5. */
  priority?: number | undefined;
  /** Tasks that may wait. More are refused with status 503. Default: 1,000,000. */
  maxQueue?: number | undefined;
  /** Bytes of input that unfinished tasks may hold. Default: 1 GiB. */
  maxQueueBytes?: number | undefined;
  /** Milliseconds that an aborted task may run on before it is stopped. Default: 1,000. */
  killAfter?: number | undefined;
  /** Milliseconds after which an idle worker ends, and its module state with it. Default: never. */
  idleTimeout?: number | undefined;
  /** The number of calls after which a worker is replaced. Default: never. */
  recycleAfter?: number | undefined;
  /** Bounds each worker's V8 heap and stack. Buffers lie outside the heap. */
  resourceLimits?: ResourceLimits | null | undefined;
  /** The workers' whole environment. By default they share the process's. */
  env?: Readonly<Record<string, string | undefined>> | null | undefined;
  /** Node's flags for the workers. By default they have the process's. */
  execArgv?: readonly string[] | null | undefined;
  /** A module that each worker loads before its first task: an absolute path or a `file:` URL. */
  preload?: string | URL | null | undefined;
}

/** Workers with their own queue, limits and stats. The methods are `Nexus`'s, on those workers. */
export interface Pool {
  readonly name: string;
  task: typeof task;
  run: typeof run;
  offload: typeof offload;
  route: Route;
  all: typeof all;
  map: typeof map;
  warm: typeof warm;
  /** A snapshot of this pool's work. */
  stats(): Stats;
  /** Closes this pool alone, as `Nexus.close` does them all. A later task starts it again. */
  close(options?: { timeout?: number | undefined }): Promise<void>;
}

/**
 * Makes a pool for JavaScript tasks. It starts no thread until it is used.
 * @throws {NexusError} If an option is invalid.
 */
export function pool(options?: PoolOptions): Pool;

/**
 * Starts all the workers of the targets' pools, and loads each target on every one, so that a first
 * call costs about what a later one does. It rejects if a target cannot be captured or loaded.
 * @param targets Tasks, offloaded modules and routes. With none, it only starts the workers.
 */
export function warm(...targets: object[]): Promise<void>;

/** A function or an object as a task sees it through {@link onMain}: every call gives a promise. */
export type OnMain<Target> = (Target extends (...args: infer Args) => infer Result
  ? (...args: Args) => Promise<Awaited<Result>>
  : unknown) & {
  readonly [Key in keyof Target as Key extends string
    ? NonNullable<Target[Key]> extends object
      ? Key
      : never
    : never]: OnMain<NonNullable<Target[Key]>>;
};

/**
 * Gives a handle that tasks can capture or be passed. Calling it, or a method reached from it, runs
 * that call on the main thread. Arguments, results and errors are copied.
 * @example const orders = onMain(orderStore); task(async (id) => total(await orders.find(id)));
 */
export function onMain<Target extends object>(target: Target): OnMain<Target>;
