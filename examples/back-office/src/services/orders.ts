import type { Connection } from '../database.js';
import { HttpError } from '../errors.js';

export interface Order {
  id: number;
  customer: string;
  product: string;
  quantity: number;
  cents: number;
  day: string;
}

export class Orders {
  #byId;
  #latest;
  #ofCustomer;

  constructor({ connection }: { connection: Connection }) {
    this.#byId = connection.prepare('SELECT * FROM orders WHERE id = ?');
    this.#latest = connection.prepare('SELECT * FROM orders ORDER BY id DESC LIMIT ?');
    this.#ofCustomer = connection.prepare(
      'SELECT * FROM orders WHERE customer = ? AND day LIKE ? ORDER BY day, id',
    );
  }

  find(id: number): Order {
    const [order] = this.#byId.all(id) as Order[];
    if (!order) throw new HttpError(404, `There is no order ${id}`);
    return order;
  }

  /** SQLite takes a limit of -1 for none. */
  latest(limit = -1): Order[] {
    return this.#latest.all(limit) as Order[];
  }

  /** The orders of the same customer in the same month, which one invoice covers. */
  billedWith({ customer, day }: Order): Order[] {
    return this.#ofCustomer.all(customer, `${day.slice(0, 7)}%`) as Order[];
  }
}
