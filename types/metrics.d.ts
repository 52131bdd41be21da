import type { IncomingMessage, ServerResponse } from 'node:http';

/** What is used of a prom-client `Registry`. */
export interface MetricsRegistry {
  registerMetric(metric: never): void;
  getSingleMetric(name: string): unknown;
}

/** A request handler that serves the pools' figures and the event loop's as Prometheus text. */
export function metrics(): (request: IncomingMessage, response: ServerResponse) => void;

export namespace metrics {
  /** Adds the same metrics, of this process, to a prom-client registry: by default its global one. */
  function register(client: { register: MetricsRegistry }, registry?: MetricsRegistry): void;
}

/** The message of the diagnostics channel `nexus-parallel:call:start`. */
export interface CallEvent {
  /** No other call of this thread has it. */
  id: number;
  pool: string;
  task: string;
}

/** The message of `nexus-parallel:call:end`. */
export interface CallEndEvent extends CallEvent {
  succeeded: boolean;
  /** What it rejected with, if it did. */
  error: unknown;
  /** Its milliseconds in the queue. Undefined if no thread reported its end, as after an abort. */
  wait: number | undefined;
  /** Its milliseconds on a thread. Undefined when `wait` is. */
  run: number | undefined;
}
