// biome-ignore-all lint/suspicious/noExplicitAny: a listener may throw anything

import type { Bytes } from './codecs.js';
import { EventEmitter, type EventMap } from './emitter.js';

export interface Peer {
  address: string;
  port: number;
}

/** What `bind` gives: until it is closed, its address is not `null`. */
export interface Bound {
  address(): Peer;
}

type SourceEvents<Data extends unknown[] = [chunk: ArrayBuffer]> = {
  data: Data;
  end: [];
  error: [error: any];
};
type SocketEvents<Data extends unknown[] = [chunk: ArrayBuffer]> = SourceEvents<Data> & {
  attempt: [address: string, port: string];
  connected: [address: string, port: number];
};

/** A push source that awaits its `data` listeners before it reads on. It starts paused. */
declare class Incoming<Events extends EventMap<Events>> extends EventEmitter<Events> {
  readonly type: 'push';
  readonly state: 'paused' | 'resumed';
  /** Open and usable. */
  readonly ready: boolean;
  readonly eof: boolean;
  /** Starts or continues. It settles when the data ends. */
  resume(): Promise<this>;
  pause(): Promise<this>;
  /** The same as {@link pause}. */
  reset(): Promise<this>;
}

/** A push source and a sink in one. */
export abstract class SocketDevice<
  Events extends EventMap<Events> = SocketEvents,
> extends Incoming<Events> {
  /** The bytes that have come and not been emitted. */
  readonly available: number;
  /** The local address, or `null` unless it is open. */
  address(): Peer | null;
  /** Tries each address of the host in turn. Writes made meanwhile wait for it. */
  connect(host: string, port: number | string): Promise<this>;
  /** Resolves to the count once the system has the bytes. `null` does nothing. */
  write(chunk: Bytes | null): Promise<number>;
  /** Copies the bytes, queues them and gives their count. */
  writeSync(chunk: Bytes | null): number;
  /** Rejects a pending `connect`, `write` or `resume` with `ERR_NEXUS_CLOSED`. */
  cancel(): Promise<void>;
  /** Sends what has been written, closes, and ends a flow from the socket once its targets have all of it. */
  close(): Promise<this>;
}

/** Each `data` event is one datagram. A pause resolves `resume()`, and lets the process exit. */
export class UDPSocket extends SocketDevice<SocketEvents<[datagram: ArrayBuffer, peer: Peer]>> {
  /** Port 0 picks a free one. Without it, `connect` and `send` bind to any port. */
  bind(address: string, port: number | string): Promise<Bound & this>;
  /** Sends one datagram, of at most 65,507 bytes, to an IP address. */
  send(datagram: Bytes, peer: Peer): Promise<number>;
}

type AcceptorEvents<Guest, Server> = {
  connection: [connection: Guest, peer: Peer, server: Server];
  error: [error: any];
};

declare class Listener<Guest, Server> extends EventEmitter<AcceptorEvents<Guest, Server>> {
  /**
   * Takes an IP address, and port 0 for a free one. With `reuseAddress`, a restart need not wait for
   * the system to forget the old connections.
   * @throws If the address cannot be had.
   */
  bind(address: string, port: number | string, reuseAddress?: boolean): Bound & this;
  /** Starts accepting, and keeps the process alive until `close()`. */
  listen(backlog?: number): this;
  /** The bound address, or `null`. */
  address(): Peer | null;
  /**
   * Stops accepting. An HTTP server waits for the requests in flight, and cuts those that are left
   * after `timeout` milliseconds. Default: 30,000.
   */
  close(options?: { timeout?: number | undefined }): Promise<this>;
}

export namespace TCP {
  /** Times are in milliseconds, and may be `Infinity`. */
  export interface SocketOptions {
    /** For each address of the host. Default: 30,000. */
    connectTimeout?: number | undefined;
    /** How long the peer may take no data. Default: 300,000. */
    writeTimeout?: number | undefined;
  }

  export interface AcceptorOptions extends Pick<SocketOptions, 'writeTimeout'> {
    /** Further clients wait in the system's backlog. Default: 50,000. */
    maxConnections?: number | undefined;
  }

  /** When the peer hangs up, it emits `end`, then `error`, and `resume()` rejects. */
  export class Socket extends SocketDevice {
    constructor(options?: SocketOptions);
  }

  export class Acceptor extends Listener<Socket, Acceptor> {
    constructor(options?: AcceptorOptions);
  }
}

export namespace HTTP {
  export interface ServerOptions extends TCP.AcceptorOptions {
    /** The bytes of the target and of the headers' names and values, up to 256 KiB. Default: 16 KiB. */
    maxHeaderSize?: number | undefined;
    /** The bytes of a request's body. Default: 1 GiB. */
    maxBodySize?: number | undefined;
    /** For a request's headers to arrive. Default: 60,000. */
    headersTimeout?: number | undefined;
    /** For its body to arrive after them. Default: 300,000. */
    requestTimeout?: number | undefined;
    /** For the next request on a connection to begin. Default: 5,000. */
    keepAliveTimeout?: number | undefined;
  }

  /** A request. Its body is held until `resume()`. */
  export interface Request extends Incoming<SourceEvents> {
    readonly connection: Connection;
    readonly method: string;
    /** The target as it was sent, with its query and escapes. */
    readonly url: string;
    /** A client that names 0.9 or 2.0, as `node:http` allows too, is answered as for 1.0. */
    readonly version: '0.9' | '1.0' | '1.1' | '2.0';
    /** In the order and the case in which they were sent. */
    readonly headers: { name: string; value: string }[];
    /** Does nothing. */
    close(): Promise<this>;
  }

  export interface Response extends EventEmitter<{ error: [error: any] }> {
    readonly connection: Connection;
    /** False once it is complete, or the client has left. */
    readonly ready: boolean;
    /** Once it is true, `status(code)`, `set` and `send` throw. */
    readonly headersSent: boolean;
    status(): number;
    /** From 200 to 999. */
    status(code: number): this;
    /** Replaces a header. An array gives a line for each item. */
    set(name: string, value: unknown): this;
    /** Sends a whole body with its length, and completes the response. */
    send(body?: string | Bytes): this;
    /** The first sends the headers. `null` completes the response. */
    write(chunk: string | Bytes | null): Promise<number>;
    writeSync(chunk: string | Bytes | null): number;
    /** Completes the response, if it is not complete. */
    close(): Promise<this>;
  }

  /**
   * One request's view of its socket. It emits `close` when the response is complete or the client has
   * left. `close()` drops the socket only if the response is not complete.
   */
  export interface Connection extends SocketDevice<SocketEvents & { close: [] }> {
    readonly request: Request;
    readonly response: Response;
  }

  /** HTTP/1.1 and 1.0. It emits `connection` for each request. */
  export class Server extends Listener<Connection, Server> {
    constructor(options?: ServerOptions);
  }
}

// biome-ignore lint/complexity/noUselessEmptyExport: without it, every declaration here is exported
export {};
