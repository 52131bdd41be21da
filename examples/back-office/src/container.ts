import { asClass, asFunction, createContainer } from 'awilix';
import { type Connection, openDatabase } from './database.js';
import { Invoices } from './services/invoices.js';
import { Orders } from './services/orders.js';
import { Prices } from './services/prices.js';
import { Reports } from './services/reports.js';
import { Spreadsheets } from './services/spreadsheets.js';

interface Services {
  connection: Connection;
  invoices: Invoices;
  orders: Orders;
  prices: Prices;
  reports: Reports;
  spreadsheets: Spreadsheets;
}

export type Container = ReturnType<typeof buildContainer>;

export function buildContainer(database: string) {
  return createContainer<Services>({ strict: true }).register({
    connection: asFunction(() => openDatabase(database))
      .singleton()
      .disposer((connection) => connection.close()),
    invoices: asClass(Invoices).singleton(),
    orders: asClass(Orders).singleton(),
    prices: asClass(Prices).singleton(),
    reports: asClass(Reports).singleton(),
    spreadsheets: asClass(Spreadsheets).singleton(),
  });
}
