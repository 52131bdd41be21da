import { CsvError, parse } from 'csv-parse/sync';
import type { Connection } from '../database.js';
import { HttpError } from '../errors.js';

type Row = Record<string, string | undefined>;

function readRows(csv: string): Row[] {
  try {
    return parse(csv, { columns: true, bom: true, trim: true, skip_empty_lines: true });
  } catch (error) {
    throw error instanceof CsvError ? new HttpError(400, error.message) : error;
  }
}

export class Prices {
  #saveAll;

  constructor({ connection }: { connection: Connection }) {
    const save = connection.prepare('INSERT OR REPLACE INTO prices VALUES (?, ?, ?)');
    this.#saveAll = connection.transaction((prices: [string, string, number][]) => {
      for (const price of prices) save.run(...price);
    });
  }

  /** Takes in a price list with the columns sku, name and price: all of it, or none. */
  import(csv: string): number {
    const prices = readRows(csv).map(
      ({ sku, name, price = '' }, index): [string, string, number] => {
        if (sku && name && /^\d+(\.\d\d?)?$/.test(price))
          return [sku, name, Math.round(+price * 100)];
        throw new HttpError(422, `Row ${index + 1} needs a sku, a name and a price such as 12.50`);
      },
    );
    this.#saveAll(prices);
    return prices.length;
  }
}
