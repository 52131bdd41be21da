'use strict';

// Bases for a user's devices. Streams go by what a device can do, so extending them is optional.

const { EventEmitter } = require('../../emitter.js');

class Device extends EventEmitter {
  async close() {
    return this;
  }
}

class SourceDevice extends Device {}
class PullSourceDevice extends SourceDevice {}
class PushSourceDevice extends SourceDevice {}
class SinkDevice extends Device {}

// Plain values on the prototypes, which a subclass may assign to or replace with getters.
Object.assign(Device.prototype, { ready: true });
Object.assign(PullSourceDevice.prototype, { type: 'pull' });
Object.assign(PushSourceDevice.prototype, { type: 'push', state: 'paused' });

module.exports = { Device, PullSourceDevice, PushSourceDevice, SinkDevice, SourceDevice };
