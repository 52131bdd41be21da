// biome-ignore-all lint/suspicious/noExplicitAny: the constraint that any function meets

/// <reference types="node" />

import type * as Nexus from '../index.js';
import type * as QRCode from './qrcode.js';

type AnyFunction = (...args: any[]) => any;
type Content = Parameters<typeof QRCode.create>[0];

export interface ConnectOptions {
  /**
   * A `redis://`, `rediss://` or `redis+sentinel://` URL, the options of ioredis, or an ioredis client
   * whose options are copied. Redis Cluster is not supported. Default: the URL in `NEXUS_REDIS_URL`.
   */
  connection?: string | object | undefined;
  /** The BullMQ queue, as in `nexus worker --queue`. Default: `'nexus'`. */
  queue?: string | undefined;
  /**
   * Waiting calls reject with `ERR_NEXUS_UNAVAILABLE` once Redis has been silent for this many
   * milliseconds, 500 or more. They outlive a shorter outage. Default: 10,000.
   */
  unreachableAfter?: number | undefined;
}

/** A function that runs on another machine, at least once for each call. */
export interface RemoteTask<Fn extends AnyFunction> {
  (...args: Parameters<Fn>): Promise<Awaited<ReturnType<Fn>>>;
  /** The same task, with these options for each call. */
  with(options: Nexus.CallOptions): RemoteTask<Fn>;
}

/** A module's exported functions, as remote tasks. */
export type RemoteModule<Exports> = {
  [Name in keyof Exports as Exports[Name] extends AnyFunction
    ? Name
    : never]: Exports[Name] extends AnyFunction ? RemoteTask<Exports[Name]> : never;
} & (Exports extends AnyFunction ? { default: RemoteTask<Exports> } : unknown);

/** Tasks that run on the workers of one queue. */
export interface Remote {
  /**
   * Makes each export of a module a task.
   * @param name As in `nexus worker --module NAME=FILE`.
   * @example const reports = remote.offload<typeof import('./reports.js')>('reports');
   */
  offload<Exports = Record<string, AnyFunction>>(name: string): RemoteModule<Exports>;
  readonly hash: typeof Nexus.hash;
  readonly transcode: typeof Nexus.transcode;
  readonly image: Pick<typeof Nexus.image, 'metadata' | 'resize'>;
  /** The calls that give a picture back. They take no callback, and no `toSJISFunc`. */
  readonly qrcode: {
    toBuffer(text: Content, options?: QRCode.QRCodeToBufferOptions): Promise<Buffer>;
    toDataURL(text: Content, options?: QRCode.QRCodeToDataURLOptions): Promise<string>;
    toString(text: Content, options?: QRCode.QRCodeToStringOptions): Promise<string>;
  };
  /**
   * Refuses new calls for good, waits for those already made and disconnects. Calls still unfinished
   * after `timeout` (default: 10,000 ms) are aborted.
   *
   * A process exits without it: an idle connection never keeps one alive.
   */
  close(options?: { timeout?: number | undefined }): Promise<void>;
}

/**
 * Gives tasks that `nexus worker` runs, on any machine that reaches the same Redis. It connects at
 * the first call.
 * @throws {Nexus.NexusError} If an option is invalid, or `bullmq` or `ioredis` is not installed.
 */
export function connect(options?: ConnectOptions): Remote;
