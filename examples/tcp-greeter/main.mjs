// Asks each client for names, and greets each one.
//   nexus examples/tcp-greeter/main.mjs [port]
//   nc 127.0.0.1 10000

const { LineFilter, ReadableStream, UTF8StringFilter, WritableStream } = Nexus.IO;

const acceptor = new Nexus.Net.TCP.Acceptor();

acceptor.on('connection', async (socket, peer) => {
  const input = new ReadableStream(socket);
  input.pushFilter(new LineFilter({ maxLength: 1024 }), new UTF8StringFilter());
  const output = new WritableStream(socket);
  output.pushFilter(new UTF8StringFilter());

  await output.write('Who is there?\n');
  for await (const lines of input) {
    await output.write(lines.replace(/([^\r\n]+)\r?\n?/g, 'Hello, $1!\n'));
  }
  console.log(`${peer.address}:${peer.port} has left`);
});

const { port } = acceptor
  .bind('127.0.0.1', process.argv[2] ?? 10000, true)
  .listen()
  .address();
console.log(`Listening on port ${port}`);
