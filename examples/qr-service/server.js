'use strict';

const app = require('./app.js');

const port = Number(process.env.PORT || 3000);

const server = app.listen(port, '127.0.0.1', (error) => {
  if (error) {
    console.error(`Cannot listen on port ${port} (${error.message}). Set PORT to another.`);
    process.exit(1);
  }
  const address = /** @type {import('node:net').AddressInfo} */ (server.address());
  console.log(`QR service on http://127.0.0.1:${address.port}/`);
});
