/// <reference types="node" />

import type { AsyncLocalStorage } from 'node:async_hooks';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Pool, PoolOptions } from './types/pools.js';
import type { ValueType } from './types/setup.js';

export * from './types/codecs.js';
export { EventEmitter, type EventMap } from './types/emitter.js';
export * as FileSystem from './types/file-system.js';
export * as image from './types/image.js';
export * as IO from './types/io.js';
export {
  type CallEndEvent,
  type CallEvent,
  type MetricsRegistry,
  metrics,
} from './types/metrics.js';
export {
  type Block,
  type Monitor,
  type MonitorOptions,
  monitor,
  type StackFrame,
} from './types/monitor.js';
export * as Net from './types/net.js';
export { all, type MapOptions, map, Promise } from './types/parallel.js';
export { type OnMain, onMain, type Pool, type PoolOptions, pool, warm } from './types/pools.js';
/** The drop-in for `qrcode`. The same object as `nexus-parallel/qrcode`. */
export * as qrcode from './types/qrcode.js';
export { type Route, type RouteOptions, route } from './types/route.js';
export { Context, Module, Scheduler, script, version } from './types/runtime.js';
export {
  type InstanceStats,
  type ServeOptions,
  type Server,
  type ServerStats,
  serve,
} from './types/serve.js';
export { type SetupOptions, setup, type ValueType } from './types/setup.js';
export {
  type Atomic,
  atomic,
  current,
  type Offloaded,
  type OffloadOptions,
  offload,
  run,
  type Task,
  type TaskCallOptions,
  type TaskOptions,
  type TaskResult,
  task,
} from './types/tasks.js';

/** What every task accepts. */
export interface CallOptions {
  /**
   * Rejects the call with the signal's reason, and drops or stops its work. `null` opts out of the
   * signal that `cancelOnDisconnect` passes down.
   */
  signal?: AbortSignal | null | undefined;
  /**
   * The milliseconds that the task may run; 0 means no limit. Time in the queue does not count: to
   * bound that too, pass `signal: AbortSignal.timeout(ms)`.
   */
  timeout?: number | undefined;
}

/** The codes of a {@link NexusError}. Later releases may add more. */
export type ErrorCode =
  | 'ERR_NEXUS_INVALID_ARGUMENT'
  | 'ERR_NEXUS_DISCONNECTED'
  | 'ERR_NEXUS_TOO_LARGE'
  | 'ERR_NEXUS_OVERLOADED'
  | 'ERR_NEXUS_TIMEOUT'
  | 'ERR_NEXUS_CLOSED'
  | 'ERR_NEXUS_NO_RESOURCES'
  | 'ERR_NEXUS_UNAVAILABLE'
  | 'ERR_NEXUS_FORMAT'
  | 'ERR_NEXUS_CAPTURE'
  | 'ERR_NEXUS_CAPTURE_CHANGED'
  | 'ERR_NEXUS_SETUP'
  | 'ERR_NEXUS_LOST_SETUP'
  | 'ERR_NEXUS_UNCLONEABLE'
  | 'ERR_NEXUS_WORKER_EXIT'
  | 'ERR_NEXUS_INVALID_STATE'
  | 'ERR_NEXUS_IMPORT'
  | 'ERR_NEXUS_INTEGRITY'
  | 'ERR_NEXUS_ADDON_LOAD'
  | 'ERR_NEXUS_INTERNAL';

/** A failure of this package's own. */
export class NexusError extends Error {
  constructor(code: ErrorCode, message: string, options?: { cause?: unknown });
  /** Stable across releases, unlike the message. */
  readonly code: ErrorCode;
  /** The HTTP status that Express answers with. */
  readonly status: number;
  /** For malformed text, base64 or gzip: the byte of the input at which the trouble starts. */
  readonly offset?: number;
}

/** The default pool's options, and those that hold for the whole process. */
export interface Configuration extends PoolOptions {
  /**
   * Runs JavaScript tasks on the calling thread, where mocks, breakpoints and coverage see them.
   * Arguments and results are still copied. Default: false, or `NEXUS_SAME_THREAD`.
   */
  sameThread?: boolean | undefined;
  /** Makes a call reject where it would warn of lost set-up. Default: false, or `NEXUS_STRICT`. */
  strict?: boolean | undefined;
  /** How the instances of some classes cross to and from tasks. */
  // biome-ignore lint/suspicious/noExplicitAny: each type has a class and an encoding of its own
  types?: readonly ValueType<any, any>[] | undefined;
  /** The instances whose stores are copied into tasks. */
  context?: readonly AsyncLocalStorage<unknown>[] | undefined;
  /** Error classes for which `instanceof` is to hold after a task throws. Matched by name. */
  errors?: ReadonlyArray<abstract new (...args: never[]) => Error> | undefined;
}

/**
 * Changes the given settings, for calls made from now on.
 * @throws {NexusError} If any is invalid. Then none is changed.
 */
export function configure(options: Configuration): void;

/** Durations in milliseconds. All are 0 before the first sample. */
export interface Percentiles {
  p50: number;
  p95: number;
  p99: number;
  max: number;
}

export interface Stats {
  /** Threads started. 0 before the first task and after `close`. */
  threads: number;
  /** Tasks on a thread. */
  running: number;
  /** Tasks waiting for one. */
  queued: number;
  /** Tasks that succeeded. */
  completed: number;
  /** Admitted tasks that failed, timed out or were aborted. */
  failed: number;
  /** Tasks that the queue turned away, and requests that the middleware did. */
  refused: number;
  /** Time in the queue, over the last 4,096 tasks. */
  wait: Percentiles;
  /** Time on a thread, over the last 4,096 tasks. */
  run: Percentiles;
}

/** A snapshot of the work started from this thread, in all pools together. */
export function stats(): Stats;

/**
 * Refuses new tasks, waits for the admitted ones and ends the threads of every pool. Tasks still
 * unfinished after `timeout` (default: 10,000 ms) reject. Once it resolves, a new task starts the
 * threads again.
 *
 * A process exits without it: idle threads never keep one alive.
 */
export function close(options?: { timeout?: number | undefined }): Promise<void>;

export interface MiddlewareOptions {
  /** Answer 503 while a new task would wait longer than this many milliseconds. Default: 1,000. */
  maxWait?: number | undefined;
  /**
   * Abort a request's tasks when its client leaves. Their promises reject, so on Express 4 every
   * async handler must catch. Default: false.
   */
  cancelOnDisconnect?: boolean | undefined;
  /** The pool whose queue counts. Default: the default pool and the built-in tasks. */
  pool?: Pool | undefined;
}

/**
 * Express middleware that sheds load before the handler runs, and puts a signal that fires on
 * client disconnect at `res.locals.signal`.
 */
export function middleware(options?: MiddlewareOptions): (
  request: IncomingMessage,
  // biome-ignore lint/suspicious/noExplicitAny: Express infers later handlers' locals from this
  response: ServerResponse & { locals?: Record<string, any> },
  next: () => void,
) => void;
