'use strict';

// Makes ioredis write its commands more cheaply. The bytes that Redis gets stay the same.

/**
 * Encodes a command in Redis's protocol. ioredis copies each argument by itself if any is a Buffer,
 * as in all of BullMQ's scripts, which took a fifth of a worker's event loop. This copies each run of
 * strings at once.
 * @param {string} name
 * @param {(string | Buffer)[]} args
 */
function encodeCommand(name, args) {
  /** @type {(string | Buffer)[]} */
  const parts = [];
  let text = `*${args.length + 1}\r\n$${Buffer.byteLength(name)}\r\n${name}\r\n`;
  for (const arg of args) {
    if (typeof arg === 'string') text += `$${Buffer.byteLength(arg)}\r\n${arg}\r\n`;
    else {
      parts.push(`${text}$${arg.length}\r\n`, arg);
      text = '\r\n';
    }
  }
  parts.push(text);
  const bytes = Buffer.allocUnsafe(parts.reduce((sum, part) => sum + Buffer.byteLength(part), 0));
  let at = 0;
  for (const part of parts)
    at += typeof part === 'string' ? bytes.write(part, at) : part.copy(bytes, at);
  return bytes;
}

/**
 * Stands in for the `toWritable` of a script's command.
 * @this {any}
 * @param {object} socket
 */
function scriptToWritable(socket) {
  const { args } = this;
  // The original chooses between EVAL and EVALSHA, by setting the name and the first argument.
  this.args = [args[0]];
  this.bufferMode = false;
  Object.getPrototypeOf(this).toWritable.call(this, socket);
  args[0] = this.args[0];
  this.args = args;
  this.bufferMode = true;
  return encodeCommand(this.name, args);
}

/**
 * Also sends the commands of one tick in one write. Unlike ioredis's own pipelining, this holds none
 * back for an earlier one's answer, and changes nothing in what is sent again after a reconnection.
 * @param {import('ioredis').Redis} redis
 */
function speedUpWrites(redis) {
  const send = redis.sendCommand;
  redis.sendCommand = (command, ...rest) => {
    if (command.name === 'evalsha' && Reflect.get(command, 'bufferMode')) {
      /** @type {any} */ (command).toWritable = scriptToWritable;
    }
    const { stream } = redis;
    if (stream?.writableCorked === 0) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    return send.call(redis, command, ...rest);
  };
}

module.exports = { encodeCommand, speedUpWrites };
