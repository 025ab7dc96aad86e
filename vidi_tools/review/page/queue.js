// Step through one queue: choose its views, save and undo decisions, and load the next clips.

import {clipView} from "./clip-view.js";
import {showToast} from "./dom.js";
import {gridView} from "./grid-view.js";
import {ItemOrder} from "./item-order.js";
import {MediaCache} from "./media.js";
import {endOfQueueView, noticeView} from "./notice-view.js";
import {pairView} from "./pair-view.js";
import {post, postDecision, StaleError} from "./server.js";
import {showsPicture} from "./turns.js";

const GRID_SIZE = 12; // clips
const PRELOADED_ITEMS = 2; // beyond the screen, whose media is loaded
const ITEMS_PER_REQUEST = 40; // whose records are fetched together
const OVERRULE_KEY = "!";
// These offer only what has no verdict yet, so a verdict that is met there was given meanwhile.
const QUEUES_OF_UNJUDGED = ["proposals", "pairs", "second"];

const TOO_SOON = "That key came before the clip could be seen, so it was ignored.";
const NO_PICTURE = "A clip cannot be judged until it is shown.";
const CONTESTED = `This has been judged elsewhere. Go on with →, or overrule with ${OVERRULE_KEY}.`;

/**
 * A reviewer's progress through one queue. Whatever it stores or shows is a step of `turns`.
 * `onChange` is called whenever the page must be drawn again.
 */
export class QueueReview {
  info; // the session's, from the server
  name;
  label; // the class that the queue is narrowed to, or ""
  position = 0; // the index of the first item on screen
  #queue;
  #order;
  #isGrid;
  #turns;
  #onChange;
  #clips = new Map(); // the records that have been fetched, by id
  #media;
  #undoStack = []; // the key and the position of each stored decision
  #unsavedLabels = new Map(); // what was chosen for a clip when it was widened, by id
  #refusedItems = new Set(); // which were changed elsewhere while they were on screen here
  #ownItems = new Set(); // whose verdict was given here, or may be overruled
  #secondVerdicts = []; // those on screen
  #isContested = false; // whether the item on screen has a verdict that must first be overruled

  constructor({info, name, label, queue, wantsGrid, turns, onChange}) {
    this.info = info;
    this.name = name;
    this.label = label;
    this.#queue = queue;
    this.#order = new ItemOrder({name, label}, queue.items);
    this.#turns = turns;
    this.#onChange = onChange;
    this.#isGrid = wantsGrid && name !== "pairs";
    this.#media = new MediaCache({withFilmstrips: !this.#isGrid && name !== "pairs"});
  }

  get length() {
    return this.#order.items.length;
  }

  get itemsPerScreen() {
    return this.#isGrid ? GRID_SIZE : 1;
  }

  /** Return the view of the items at the present position. */
  async createView() {
    this.#secondVerdicts = [];
    this.#isContested = false;
    const ids = this.#idsOnScreen();
    if (!ids.length) return endOfQueueView(this.name, this.#queue);
    await this.#fetchClips(ids);
    const clips = this.#knownClips(ids);
    const screens = clips.map(clip => this.#media.get(clip).screen);
    if (this.#isGrid) return {...gridView(this, clips, screens), screens};
    if (clips.length < ids.length) {
      return noticeView("This clip has been deleted", "Go on with →.");
    }
    const view = await (this.name === "pairs"
      ? this.#createPairView(clips, screens)
      : this.#createClipView(clips[0]));
    if (this.#isContested) {
      view.shortcuts.push({keys: [OVERRULE_KEY], text: "overrule", action: () => this.#overrule()});
    }
    return {...view, screens};
  }

  /** Move by a number of items, which may be negative. */
  move(items) {
    this.#turns.take(() => this.#goTo(this.position + items));
  }

  /**
   * Store a verdict on each of the clips on screen that `decisions` holds, and move on.
   * With `advanceBy: 0` there is no verdict: the clip only gets the decision's times.
   */
  saveDecisions(decisions, {advanceBy = 1} = {}) {
    if (advanceBy === 0) return this.#retime(decisions[0]);
    const accepted = decisions.filter(decision => decision.status === "accepted");
    // A file that the browser cannot play may still be rejected.
    if (!this.#mayJudge(accepted) || !this.#hasFiles(decisions)) return;
    if (accepted.some(decision => !decision.labels.length)) {
      return showToast("An accepted clip needs a label. Type to find one.");
    }
    if (!decisions.length) return this.move(advanceBy);
    const settles = this.#secondVerdicts.map(verdict => verdict.reviewer);
    const verdicts = decisions.map(({id, version, status, labels, start, end}) => {
      return {id, version, status, labels, start, end, settles};
    });
    this.#turns.take(() => this.#store("decide", {verdicts}, advanceBy));
  }

  /** Store a verdict on a pair of possible duplicates, and move on. */
  judgePair(pair, verdict) {
    const ids = [pair.a, pair.b];
    if (!this.#mayJudge(this.#knownClips(ids))) return;
    this.#turns.take(() => this.#store("judge", {ids, seen: pair.verdict, verdict}, 1));
  }

  /** Take back the last decision that was stored, if it still stands, and return to its item. */
  undo() {
    this.#turns.take(async () => {
      const last = this.#undoStack.pop();
      if (!last) throw new Error("There is nothing to undo.");
      this.position = last.position;
      try {
        await postDecision("undo", {key: last.key});
      } catch (error) {
        if (error instanceof StaleError) this.#noteRefusal();
        else this.#undoStack.push(last); // It still stands, and may be undone later.
        throw error;
      }
      this.forgetClips(this.#knownClips(this.#idsOnScreen()));
      await this.#onChange();
    });
  }

  /** Load the media of the next few items, and unload that of the items which are behind. */
  async preload() {
    const nextIds = () => this.#order.fixIds(this.position, this.itemsPerScreen + PRELOADED_ITEMS);
    if (!nextIds().every(id => this.#clips.has(id))) {
      await this.#fetchClips(this.#order.ids(this.position, ITEMS_PER_REQUEST));
    }
    // The position may have changed during that request, so the ids are looked up again.
    this.#media.keepOnly(this.#knownClips(nextIds()));
  }

  /** Return the clips on screen whose file is still being cut or downloaded. */
  clipsAwaitingMedia() {
    return this.#knownClips(this.#idsOnScreen()).filter(awaitsMedia);
  }

  /** Return whether the wait for one of these clips' files is over, for better or worse. */
  async hasNewsOf(clips) {
    const now = await post("clips", {ids: clips.map(clip => clip.id)});
    return clips.some(clip => !now[clip.id] || !awaitsMedia(now[clip.id]));
  }

  /** Drop the records of some clips, or of all, so that they are fetched again when needed. */
  forgetClips(clips = [...this.#clips.values()]) {
    for (const clip of clips) this.#clips.delete(clip.id);
  }

  async #createPairView(clips, screens) {
    const [pair] = (await post("context", {ids: this.#idsOnScreen()})).pairs;
    if (!pair) return noticeView("This pair has been deleted");
    this.#contestIf(pair.verdict);
    return pairView(this, pair, clips, screens);
  }

  async #createClipView(clip) {
    if (this.name === "disputes") {
      this.#secondVerdicts = (await post("context", {ids: [clip.id]})).reviews;
    }
    if (clip.notice) showToast(clip.notice);
    this.#contestIf(clip.status && clip.status !== "proposed");
    const labels = this.#unsavedLabels.get(clip.id) ?? clip.labels;
    return clipView(this, {...clip, labels}, this.#media.get(clip), this.#secondVerdicts);
  }

  #contestIf(hasVerdict) {
    const item = this.#idsOnScreen().join();
    const isUnexpected = QUEUES_OF_UNJUDGED.includes(this.name) || this.#refusedItems.has(item);
    this.#isContested = Boolean(hasVerdict) && isUnexpected && !this.#ownItems.has(item);
  }

  #overrule() {
    this.#ownItems.add(this.#idsOnScreen().join());
    this.#isContested = false;
    showToast("Your next verdict replaces the one that is shown.");
  }

  #noteRefusal() {
    const item = this.#idsOnScreen().join();
    this.#refusedItems.add(item);
    this.#ownItems.delete(item);
    this.#unsavedLabels.delete(item);
  }

  /** Return whether the item on screen may be judged now, given the clips that must be in view. */
  #mayJudge(clips) {
    if (!this.#turns.isOpen) return refuse(TOO_SOON);
    if (this.#isContested) return refuse(CONTESTED);
    return clips.every(clip => showsPicture(this.#media.get(clip).screen)) || refuse(NO_PICTURE);
  }

  #hasFiles(clips) {
    return clips.every(clip => clip.media) || refuse(NO_PICTURE);
  }

  #retime({id, version, start, end, labels}) {
    if (this.#turns.isClosed) return;
    if (this.#isContested) return showToast(CONTESTED);
    this.#unsavedLabels.set(id, labels);
    this.#turns.take(() => this.#store("retime", {retiming: {id, version, start, end}}, 0));
  }

  /**
   * Store a decision on the item on screen. The next item is shown meanwhile, but no other step
   * runs until the server has answered, and a refusal brings this item back.
   */
  async #store(path, body, advanceBy) {
    const {position} = this;
    const item = this.#idsOnScreen().join();
    const key = crypto.randomUUID();
    const saving = postDecision(path, {key, ...body});
    // The end of the queue says that all is saved, so it has to wait.
    const movesAtOnce = advanceBy > 0 && position + advanceBy < this.length;
    const moving = movesAtOnce ? this.#goTo(position + advanceBy) : null;
    const [saved] = await Promise.allSettled([saving, moving]);
    if (saved.status === "rejected") {
      this.position = position;
      if (saved.reason instanceof StaleError) this.#noteRefusal();
      throw saved.reason;
    }
    for (const clip of Object.values(saved.value.clips)) this.#clips.set(clip.id, clip);
    if (advanceBy > 0) this.#unsavedLabels.delete(item);
    this.#ownItems.add(item);
    this.#undoStack.push({key, position});
    this.#order.noteDecision();
    await (moving ?? this.#goTo(position + advanceBy));
    if (saved.value.notice) showToast(saved.value.notice);
  }

  #goTo(position) {
    this.position = Math.max(0, Math.min(position, this.length));
    return this.#onChange();
  }

  #idsOnScreen() {
    return this.#order.fixIds(this.position, this.itemsPerScreen);
  }

  #knownClips(ids) {
    return ids.map(id => this.#clips.get(id)).filter(Boolean);
  }

  async #fetchClips(ids) {
    const missing = ids.filter(id => !this.#clips.has(id));
    if (!missing.length) return;
    for (const clip of Object.values(await post("clips", {ids: missing}))) {
      // A record that has come in the meantime is at least as new.
      if (!this.#clips.has(clip.id)) this.#clips.set(clip.id, clip);
    }
  }
}

const awaitsMedia = clip => !clip.media && !clip.failure;

/** Tell the reviewer why a key did nothing, and return false. */
function refuse(reason) {
  showToast(reason);
  return false;
}
