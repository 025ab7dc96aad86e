// Run the page's steps one at a time, and say when what is on screen may be judged.
//
// A *step* is whatever stores a decision or changes the item on screen. From the moment that one is
// asked for, the item is *closed*. The next item *opens* once it has been in view long enough to be
// seen. Only an open item can be judged, so no key can reach a clip that it was not meant for.

import {byId, showToast} from "./dom.js";
import {isVideo} from "./media.js";

const MIN_LOOK_MS = 300; // longer than the gap in a double press, and shorter than any real look

/** Return whether a screen shows its clip, and so neither a message nor a file that is broken. */
export function showsPicture(screen) {
  return (screen.videoWidth ?? screen.naturalWidth ?? 0) > 0;
}

function isLoading(screen) {
  if (isVideo(screen)) return !screen.error && screen.readyState < screen.HAVE_CURRENT_DATA;
  return screen.tagName === "IMG" && !screen.complete;
}

const nextFrame = () => new Promise(requestAnimationFrame);

/** The steps that are waiting. `recover` draws the page again after one has failed. */
export class Turns {
  #recover;
  #waiting = [];
  #isRunning = false;
  #showing = null; // stands for the item on screen, until a step closes it
  #isSeen = false;

  constructor(recover) {
    this.#recover = recover;
  }

  /** Whether a step is running, such as a decision that the server has yet to confirm. */
  get isBusy() {
    return this.#isRunning;
  }

  /** Whether the item on screen is about to be replaced. */
  get isClosed() {
    return !this.#showing || this.#waiting.length > 0;
  }

  get isOpen() {
    return !this.isClosed && this.#isSeen;
  }

  /** Close the item on screen, and run `step` after all earlier ones. It must draw the page. */
  take(step) {
    this.#waiting.push(step);
    this.#showState();
    if (!this.#isRunning) this.#runAll();
  }

  /** Note that these screens have been put on the page, and open their item once it is seen. */
  async present(screens) {
    const showing = (this.#showing = Symbol());
    this.#isSeen = false;
    this.#showState();
    let loading = screens;
    while (loading.length && showing === this.#showing) {
      await nextFrame();
      loading = loading.filter(isLoading);
    }
    if (screens.length) await new Promise(resolve => setTimeout(resolve, MIN_LOOK_MS));
    if (showing !== this.#showing) return;
    this.#isSeen = true;
    this.#showState();
  }

  async #runAll() {
    this.#isRunning = true;
    while (this.#waiting.length) {
      const step = this.#waiting.shift();
      this.#showing = null;
      this.#showState();
      try {
        await step();
      } catch (error) {
        this.#showing = null;
        await this.#recover().catch(() => {}); // The first error is the one to show.
        this.#waiting = []; // They were asked for in the belief that this one would succeed.
        showToast(error.message);
      }
    }
    this.#isRunning = false;
    this.#showState();
  }

  #showState() {
    byId("main").ariaBusy = !this.isOpen;
    byId("saving").hidden = !this.#isRunning;
  }
}
