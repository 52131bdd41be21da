// Sends each datagram back to its sender.
//   nexus examples/udp-echo/main.mjs [port]
//   nc -u 127.0.0.1 10000

const socket = await new Nexus.Net.UDPSocket().bind('127.0.0.1', process.argv[2] ?? 10000);

// One sender that cannot be reached must not stop the rest.
socket.on('data', (datagram, peer) => socket.send(datagram, peer).catch(console.error));

console.log(`Listening on port ${socket.address().port}`);
await socket.resume();
