import { formatMoney } from '../money.js';
import type { Orders } from './orders.js';

export class Reports {
  #orders;

  constructor({ orders }: { orders: Orders }) {
    this.#orders = orders;
  }

  /** Every order, with what its customer had spent by then. */
  sales() {
    const spent = new Map<string, number>();
    const orders = this.#orders
      .latest()
      .reverse()
      .map((order) => {
        const total = order.quantity * order.cents;
        const running = (spent.get(order.customer) ?? 0) + total;
        spent.set(order.customer, running);
        return { ...order, total: formatMoney(total), customerTotal: formatMoney(running) };
      });
    return { customers: Object.fromEntries(spent), orders };
  }
}
