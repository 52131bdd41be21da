import type { Stats } from '../index.js';

export interface ServeOptions {
  /** 0 picks a free one. Default: `PORT` from the environment, or 3000. */
  port?: number | string | undefined;
  /** The address to listen on. Default: the one that the app passes to `listen`, or else all. */
  host?: string | undefined;
  /** Copies of the app, 1 to 1,024. Default: the cores that the process may use. */
  instances?: number | undefined;
  /** Milliseconds in which an instance has to load the app. Default: 60,000. */
  startTimeout?: number | undefined;
  /** Milliseconds that a stopping instance gets to finish its requests. Default: 10,000. */
  drainTimeout?: number | undefined;
  /** Whether SIGHUP reloads, and SIGTERM and SIGINT drain. Default: true. */
  signals?: boolean | undefined;
}

/** The tasks of one instance, and its share of the traffic. */
export interface InstanceStats extends Stats {
  pid: number;
  /** Connections open now. */
  connections: number;
  /** Requests received. */
  requests: number;
}

/**
 * The tasks of all instances. Counts are sums, and include instances that have ended. Each
 * percentile is that of the instance where it is highest.
 */
export interface ServerStats extends Stats {
  /** Connections open now. */
  connections: number;
  /** Requests received. */
  requests: number;
  /** Instances lost other than by `reload` or `close`. */
  restarts: number;
  /** The instances that take connections now. */
  instances: InstanceStats[];
}

/** An app that runs in several processes behind one port. */
export interface Server {
  /** The port that it listens on. */
  readonly port: number;
  /** The address that it listens on. */
  readonly host: string;
  /**
   * Replaces the instances one by one with the code now on disk, and resolves when the old ones
   * have ended. If a new one does not start, it rejects with the reason and replaces no more.
   */
  reload(): Promise<void>;
  /** Asks every instance. One that does not answer within a second counts as it last did. */
  stats(): Promise<ServerStats>;
  /**
   * Closes the port, lets requests finish and resolves when every instance has ended. Requests still
   * open after `timeout` (default: `drainTimeout`) are cut off.
   */
  close(options?: { timeout?: number | undefined }): Promise<void>;
}

/**
 * Runs a copy of an app on each core, behind one port. It resolves when all copies are ready, and
 * rejects with the real error if the port is taken or the app fails to load.
 * @param module A file that listens on `process.env.PORT`, or exports an Express app, a request
 * listener, an `http.Server` or a promise of one. A relative path starts from the working directory.
 */
export function serve(module: string | URL, options?: ServeOptions): Promise<Server>;
