import Database from 'libsql';

export type Connection = Database.Database;

const CUSTOMERS = ['Acme', 'Borealis', 'Cobalt & Co', 'Dünenhof', 'Evergreen', 'Fjordline'];
const PRODUCTS = ['Desk', 'Chair', 'Lamp', 'Shelf', 'Cabinet', 'Monitor arm', 'Whiteboard'];

export function openDatabase(file: string): Connection {
  const connection = new Database(file);
  // With a write-ahead log, readers never wait for a writer. Writers take turns.
  connection.exec('PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL');
  return connection;
}

/** Makes the tables and their sample rows, unless they are there. It has to run once, at start-up. */
export function migrate(file: string, orders: number): void {
  const connection = openDatabase(file);
  connection.exec(`
    CREATE TABLE IF NOT EXISTS orders (
      id INTEGER PRIMARY KEY, customer TEXT NOT NULL, product TEXT NOT NULL,
      quantity INTEGER NOT NULL, cents INTEGER NOT NULL, day TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS prices (sku TEXT PRIMARY KEY, name TEXT NOT NULL, cents INTEGER NOT NULL)`);
  const insert = connection.prepare('INSERT OR IGNORE INTO orders VALUES (?, ?, ?, ?, ?, ?)');
  connection.transaction(() => {
    for (let id = 1; id <= orders; id++) {
      const day = new Date(Date.UTC(2025, 0, 1 + (id % 365))).toISOString().slice(0, 10);
      const [customer, product] = [
        CUSTOMERS[id % CUSTOMERS.length],
        PRODUCTS[id % PRODUCTS.length],
      ];
      insert.run(id, customer, product, 1 + (id % 9), 1500 + ((id * 7919) % 40_000), day);
    }
  })();
  connection.close();
}
