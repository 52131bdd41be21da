import type { EventEmitter } from 'node:events';

export interface MonitorOptions {
  /** The milliseconds for which a request has to hold the event loop to be reported. Default: 50. */
  threshold?: number | undefined;
  /**
   * The milliseconds after which a block that has not ended is written to standard error.
   * `Infinity` turns that off. Default: 2,000, or the threshold if that is longer.
   */
  stuckAfter?: number | undefined;
}

export interface StackFrame {
  /** `<anonymous>` if it has no name. */
  function: string;
  /** A path, after source maps, or a `node:` name. Empty for a built-in such as `JSON.stringify`. */
  file: string;
  /** From 1. It is 0 where there is none. */
  line: number;
  /** From 1. It is 0 where it is not known. */
  column: number;
}

export interface Block {
  /** The milliseconds for which this request alone held the event loop. */
  duration: number;
  /** Such as `GET /shop/orders/:id`. `null` outside any request. */
  route: string | null;
  /** What ran for most of that time, innermost first. Empty if no JavaScript did. */
  stack: StackFrame[];
}

export interface Monitor extends EventEmitter<{ block: [block: Block] }> {
  /** Reports the blocks up to now, and ends the monitor's hooks and threads. */
  stop(): void;
}

/**
 * Reports each block of the event loop, with the route that caused it. It opens no port, and never
 * keeps the process alive.
 * @throws {NexusError} Off the main thread, and before Node 20.18 or 22.8.
 */
export function monitor(options?: MonitorOptions): Monitor;
