import { fileURLToPath } from 'node:url';

export const config = {
  port: Number(process.env.PORT ?? 3000),
  database: process.env.DATABASE ?? fileURLToPath(new URL('../back-office.db', import.meta.url)),
  /** How many orders a new database gets. */
  orders: Number(process.env.ORDERS ?? 20_000),
  logLevel: process.env.LOG_LEVEL ?? 'info',
};
