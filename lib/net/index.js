'use strict';

// `Nexus.Net`. Each name loads its module at first use, so that `require()` stays quick.

module.exports = {
  get SocketDevice() {
    return require('./socket.js').SocketDevice;
  },
  get UDPSocket() {
    return require('./udp.js').UDPSocket;
  },
  TCP: {
    get Acceptor() {
      return require('./acceptor.js').Acceptor;
    },
    get Socket() {
      return require('./tcp.js').Socket;
    },
  },
  HTTP: {
    get Server() {
      return require('./http/server.js').Server;
    },
  },
};
