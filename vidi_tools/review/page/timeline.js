// The filmstrip under a video, with the playhead and the span that is left after trimming.
//
// All times are in seconds. A clip's start and end count from the start of its source, but the
// video's `currentTime` counts from the start of the clip.

import {element} from "./dom.js";
import {isVideo, play} from "./media.js";
import {fetchFrameSeconds} from "./server.js";

const DEFAULT_FRAME_SECONDS = 1 / 30;
// Keeps a whole millisecond that floating point has left just short from being floored away.
const EPSILON_MS = 1e-3;

/** Round seconds down to the millisecond, as vidi stores times. */
export const floorToMillisecond = seconds => Math.floor(seconds * 1000 + EPSILON_MS) / 1000;

/** The trimmed span of one clip, from `start` to `end`. Show `strip` and `spanText` to see it. */
export class Timeline {
  start;
  end;
  strip;
  spanText = element("span");
  #clip;
  #screen;
  #shadeBefore = element("i");
  #shadeAfter = element("i");
  #playhead = element("i", {className: "head"});
  #frameSeconds = DEFAULT_FRAME_SECONDS;
  #frameSecondsLoaded;

  constructor(clip, {screen, filmstrip}) {
    this.#clip = clip;
    this.#screen = screen;
    this.start = clip.start;
    this.end = clip.end;
    this.strip = element(
      "div",
      {className: "strip", onclick: event => this.#seekToClick(event)},
      filmstrip,
      this.#shadeBefore,
      this.#shadeAfter,
      this.#playhead,
    );
    if (isVideo(screen)) this.#frameSecondsLoaded = this.#loadFrameSeconds();
    if (clip.start !== null) this.#drawSpan();
  }

  /** Play the video from its beginning, and loop it within the trimmed span. */
  playFromStart() {
    // A needless seek would delay the first frame of a video that is loaded ahead.
    if (this.#screen.currentTime !== 0) this.#screen.currentTime = 0;
    play(this.#screen);
    this.#followPlayback();
  }

  /** Pause, and move by a number of frames, which may be negative. */
  async stepFrames(frames) {
    this.#screen.pause();
    await this.#frameSecondsLoaded;
    // Aim at the middle of the frame, so that rounding cannot show its neighbour.
    const time = this.#shownFrameStart() + (frames + 0.5) * this.#frameSeconds;
    this.#screen.currentTime = Math.max(time, 0);
  }

  /** Make the frame on screen the first one of the span. */
  async trimStart() {
    await this.#frameSecondsLoaded;
    const frameStart = floorToMillisecond(this.#clip.start + this.#shownFrameStart());
    if (frameStart < this.end) this.start = frameStart;
    this.#drawSpan();
  }

  /** Make the frame on screen the last one of the span. */
  async trimEnd() {
    await this.#frameSecondsLoaded;
    const frameStart = this.#clip.start + this.#shownFrameStart();
    const frameEnd = floorToMillisecond(frameStart + this.#frameSeconds);
    if (frameStart >= this.start) this.end = Math.min(frameEnd, this.#clip.end);
    this.#drawSpan();
  }

  async #loadFrameSeconds() {
    try {
      this.#frameSeconds = await fetchFrameSeconds(this.#clip);
    } catch {
      // The default is close enough to step by.
    }
  }

  /** Return the time in the video at which the frame on screen starts. */
  #shownFrameStart() {
    const middleOfLastFrame = this.#screen.duration - this.#frameSeconds / 2;
    const time = Math.min(this.#screen.currentTime, middleOfLastFrame);
    return Math.floor(time / this.#frameSeconds) * this.#frameSeconds;
  }

  /** On each animation frame while the video is shown, move the playhead and loop the span. */
  #followPlayback() {
    const video = this.#screen;
    if (!video.isConnected) return;
    const sourceTime = this.#clip.start + video.currentTime;
    const isOutsideSpan = sourceTime < this.start - this.#frameSeconds || sourceTime >= this.end;
    if (isOutsideSpan && !video.paused) {
      video.currentTime = this.start - this.#clip.start + this.#frameSeconds / 2;
    }
    this.#playhead.style.left = this.#percentOfClip(video.currentTime);
    requestAnimationFrame(() => this.#followPlayback());
  }

  #seekToClick(event) {
    const box = this.strip.getBoundingClientRect();
    const fraction = (event.clientX - box.left) / box.width;
    this.#screen.currentTime = fraction * this.#screen.duration;
  }

  #drawSpan() {
    const {start, end} = this;
    this.#shadeBefore.style.left = 0;
    this.#shadeBefore.style.width = this.#percentOfClip(start - this.#clip.start);
    this.#shadeAfter.style.right = 0;
    this.#shadeAfter.style.width = this.#percentOfClip(this.#clip.end - end);
    this.spanText.textContent = `${start} to ${end} s (${(end - start).toFixed(1)} s)`;
  }

  /** Return a duration as a CSS percentage of the untrimmed clip. */
  #percentOfClip(seconds) {
    return `${(100 * seconds) / (this.#clip.end - this.#clip.start)}%`;
  }
}
