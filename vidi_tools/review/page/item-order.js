// The items of a queue in order. Those that are still to come follow the server's latest order.

import {post} from "./server.js";

const DECISIONS_PER_REFRESH = 5;

/** The items of the queue that `request` names. An *item* is a list of one clip id, or of two. */
export class ItemOrder {
  items;
  #request;
  #fixedCount = 0; // The items before this index have been shown or preloaded, and never move.
  #decisionsSinceRefresh = 0;
  #isRefreshing = false;

  constructor(request, items) {
    this.#request = request;
    this.items = items;
  }

  /** Return the clip ids of `count` items from `position` on. */
  ids(position, count) {
    return this.items.slice(position, position + count).flat();
  }

  /** Like `ids`, for items that are being shown or preloaded. They keep their places from now on. */
  fixIds(position, count) {
    this.#fixedCount = Math.max(this.#fixedCount, position + count);
    return this.ids(position, count);
  }

  /** Count a stored decision. After every few, ask for the order again in the background. */
  noteDecision() {
    this.#decisionsSinceRefresh += 1;
    if (this.#decisionsSinceRefresh < DECISIONS_PER_REFRESH || this.#isRefreshing) return;
    this.#decisionsSinceRefresh = 0;
    this.#isRefreshing = true;
    post("queue", this.#request)
      .then(queue => this.#follow(queue.items))
      .catch(() => {}) // The old order will do.
      .finally(() => (this.#isRefreshing = false));
  }

  /** Reorder the items that may move. Those that `newItems` lacks go last, and none is added. */
  #follow(newItems) {
    const movable = new Map(this.items.slice(this.#fixedCount).map(item => [item.join(), item]));
    const ranked = newItems.filter(item => movable.delete(item.join()));
    this.items = [...this.items.slice(0, this.#fixedCount), ...ranked, ...movable.values()];
  }
}
