'use strict';

// `Nexus.Net`.

const { lazy } = require('../lazy.js');

module.exports = lazy({
  SocketDevice: () => require('./socket.js').SocketDevice,
  UDPSocket: () => require('./udp.js').UDPSocket,
  TCP: () =>
    lazy({
      Acceptor: () => require('./acceptor.js').Acceptor,
      Socket: () => require('./tcp.js').Socket,
    }),
  HTTP: () =>
    lazy({
      Server: () => require('./http/server.js').Server,
    }),
});
