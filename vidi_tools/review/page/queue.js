// Step through one queue: choose its views, save and undo decisions, and load the next clips.

import {clipView} from "./clip-view.js";
import {showToast} from "./dom.js";
import {gridView} from "./grid-view.js";
import {MediaCache} from "./media.js";
import {endOfQueueView, noticeView} from "./notice-view.js";
import {pairView} from "./pair-view.js";
import {post} from "./server.js";

const GRID_SIZE = 12; // clips
const PRELOADED_ITEMS = 2; // beyond the screen, whose media is loaded
const ITEMS_PER_REQUEST = 40; // whose records are fetched together

/**
 * A reviewer's progress through one queue. An *item* of a queue is one clip or a pair.
 * `onChange` is called whenever the page must be drawn again.
 */
export class QueueReview {
  info; // the session's, from the server
  name;
  position = 0; // the index of the first item on screen
  #queue;
  #isGrid;
  #onChange;
  #clips = new Map(); // the records that have been fetched, by id
  #media;
  #undoStack = [];

  constructor({info, name, queue, wantsGrid, onChange}) {
    this.info = info;
    this.name = name;
    this.#queue = queue;
    this.#onChange = onChange;
    this.#isGrid = wantsGrid && name !== "pairs";
    this.#media = new MediaCache({withFilmstrips: !this.#isGrid && name !== "pairs"});
  }

  get length() {
    return this.#queue.items.length;
  }

  get itemsPerScreen() {
    return this.#isGrid ? GRID_SIZE : 1;
  }

  /** Return the view of the items at the present position. */
  async createView() {
    const ids = this.#nextIds(this.itemsPerScreen);
    if (!ids.length) return endOfQueueView(this.name, this.#queue);
    await this.#fetchClips(ids);
    const clips = this.#knownClips(ids);
    const screens = clips.map(clip => this.#media.get(clip).screen);
    if (this.#isGrid) return gridView(this, clips, screens);
    if (clips.length < ids.length) {
      return noticeView("This clip has been deleted", "Go on with →.");
    }
    if (this.name === "pairs") {
      const context = await post("context", {ids});
      const [pair] = context.pairs;
      return pair ? pairView(this, pair, clips, screens) : noticeView("This pair has been deleted");
    }
    const context = this.name === "disputes" ? await post("context", {ids}) : {reviews: []};
    const [clip] = clips;
    return clipView(this, clip, this.#media.get(clip), context.reviews);
  }

  /** Move by a number of items, which may be negative. */
  move(items) {
    this.position = Math.max(0, Math.min(this.position + items, this.length));
    return this.#onChange();
  }

  /**
   * Store decisions, and move on only once the server has them on disk.
   * `signedBy` is the reviewer to record, if that is not the one of this session.
   */
  async saveDecisions(decisions, {advanceBy = 1, signedBy = null} = {}) {
    const oldClips = decisions.map(decision => this.#clips.get(decision.id));
    await this.#postDecisions(decisions.map(decision => ({...decision, reviewer: signedBy})));
    this.#undoStack.push({position: this.position, revert: () => this.#restoreClips(oldClips)});
    await this.move(advanceBy);
  }

  /** Store a verdict on a pair of possible duplicates, and move on. */
  async judgePair(pair, verdict) {
    const ids = [pair.a, pair.b];
    await post("judge", {ids, seen: pair.verdict, verdict});
    const revert = () => post("judge", {ids, seen: verdict, verdict: pair.verdict});
    this.#undoStack.push({position: this.position, revert});
    await this.move(1);
  }

  /** Take back the last decision or verdict, and return to its item. */
  async undo() {
    const last = this.#undoStack.pop();
    if (!last) {
      showToast("There is nothing to undo.");
      return;
    }
    this.position = last.position;
    await last.revert();
    await this.#onChange();
  }

  /** Load the media of the next few items, and unload that of the items which are behind. */
  async preload() {
    const itemCount = this.itemsPerScreen + PRELOADED_ITEMS;
    const hasRecords = this.#nextIds(itemCount).every(id => this.#clips.has(id));
    if (!hasRecords) await this.#fetchClips(this.#nextIds(ITEMS_PER_REQUEST));
    // The position may have changed during that request, so the ids are looked up again.
    this.#media.keepOnly(this.#knownClips(this.#nextIds(itemCount)));
  }

  /** Return the clips on screen whose file is still being cut or downloaded. */
  clipsAwaitingMedia() {
    const onScreen = this.#knownClips(this.#nextIds(this.itemsPerScreen));
    return onScreen.filter(clip => !clip.media && !clip.failure);
  }

  /** Drop the records of some clips, or of all, so that they are fetched again when needed. */
  forgetClips(clips = [...this.#clips.values()]) {
    for (const clip of clips) this.#clips.delete(clip.id);
  }

  /** Return the clip ids of the next `itemCount` items, starting with the first on screen. */
  #nextIds(itemCount) {
    return this.#queue.items.slice(this.position, this.position + itemCount).flat();
  }

  #knownClips(ids) {
    return ids.map(id => this.#clips.get(id)).filter(Boolean);
  }

  async #fetchClips(ids) {
    const missing = ids.filter(id => !this.#clips.has(id));
    if (missing.length) this.#remember(await post("clips", {ids: missing}));
  }

  async #postDecisions(decisions) {
    this.#remember(await post("decide", {decisions}));
  }

  /** Store clips as they were before a decision, with the reviewer that they had then. */
  #restoreClips(oldClips) {
    const decisions = oldClips.map(clip => ({
      ...clip,
      // A second pass is not told a clip's status. There, "proposed" takes the verdict back.
      status: clip.status ?? "proposed",
      version: this.#clips.get(clip.id)?.version ?? "",
    }));
    return this.#postDecisions(decisions);
  }

  #remember(clipsById) {
    for (const clip of Object.values(clipsById)) this.#clips.set(clip.id, clip);
  }
}
