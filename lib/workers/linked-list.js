'use strict';

/**
 * A first-in, first-out list from which any item can be removed in constant time. A `Set` would do,
 * but finding its first item slows down as items are removed. An item is in one list at most.
 * @template {{ previous: T | undefined, next: T | undefined }} T
 */
class LinkedList {
  /** @type {T | undefined} */
  first;
  /** @type {T | undefined} */
  last;
  size = 0;

  /** @param {T} item */
  add(item) {
    item.previous = this.last;
    if (this.last) this.last.next = item;
    else this.first = item;
    this.last = item;
    this.size++;
  }

  /** @param {T} item One that is in the list. */
  remove(item) {
    if (item.previous) item.previous.next = item.next;
    else this.first = item.next;
    if (item.next) item.next.previous = item.previous;
    else this.last = item.previous;
    item.previous = undefined;
    item.next = undefined;
    this.size--;
  }

  toArray() {
    const items = [];
    for (let item = this.first; item; item = item.next) items.push(item);
    return items;
  }
}

module.exports = { LinkedList };
