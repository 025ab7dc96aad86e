// The filmstrip under a video: the playhead, the trimmed span with an end to drag on each side,
// the cuts, and the model's score.
//
// All times are in seconds. A clip's start and end count from the start of its source, but the
// video's `currentTime` and the times of frames and cuts count from the start of the clip.

import {element} from "./dom.js";
import {Frames} from "./frames.js";
import {fetchAboutMedia, play} from "./media.js";
import {scoreChart} from "./score-chart.js";

// Keeps a whole millisecond that floating point has left just short from being floored away.
const EPSILON_MS = 1e-3;
const DETAILS_DELAY_MS = 200; // so that the video starts playing first
const CUTS_POLL_MS = 300;
const SNAP_PIXELS = 8; // An end that is dragged this near to a cut lands on it.

/** Round seconds down to the millisecond, as vidi stores times. */
export const floorToMillisecond = seconds => Math.floor(seconds * 1000 + EPSILON_MS) / 1000;

const wait = milliseconds => new Promise(resolve => setTimeout(resolve, milliseconds));

/** The trimmed span of one clip, from `start` to `end`. Show `strip` and `spanText` to see it. */
export class Timeline {
  start;
  end;
  strip;
  spanText = element("span");
  #clip;
  #screen;
  #isBlind;
  #track;
  #shadeBefore = element("i", {className: "shade before"});
  #shadeAfter = element("i", {className: "shade after"});
  #playhead = element("i", {className: "head"});
  #chart = element("div", {className: "scores"});
  #frames; // once they are loaded
  #framesRequest;
  #firstFrame = 0;
  #lastFrame = Infinity;
  #cutTimes = [];
  #scores = {}; // by class, along the clip
  #labels = [];

  /** A timeline that `isBlind`, as in a second pass, shows only the frames and cannot trim. */
  constructor(clip, {screen, filmstrip}, {isBlind = false} = {}) {
    this.#clip = clip;
    this.#screen = screen;
    this.#isBlind = isBlind;
    this.start = clip.start;
    this.end = clip.end;
    this.#track = element(
      "div",
      {className: "strip"},
      filmstrip,
      this.#shadeBefore,
      this.#shadeAfter,
      this.#playhead,
    );
    this.#onDrag(this.#track, time => (screen.currentTime = Math.max(time, 0)));
    if (!isBlind) this.#addHandles();
    // The chart's room is kept from the start, so that the video does not jump when it arrives.
    const hasChart = !isBlind && clip.suggestions.length > 0;
    this.strip = element("div", {className: "timeline"}, this.#track, hasChart && this.#chart);
    if (clip.start !== null) this.#drawSpan();
  }

  /** Play the video from its beginning, and loop it within the trimmed span. */
  playFromStart() {
    // A needless seek would delay the first frame of a video that is loaded ahead.
    if (this.#screen.currentTime !== 0) this.#screen.currentTime = 0;
    play(this.#screen);
    this.#followPlayback();
    this.#loadDetails().catch(() => {}); // A clip can be judged without them.
  }

  /** Chart the score of the last of these labels that has one, or else of the best suggestion. */
  chartLabels(labels) {
    this.#labels = labels;
    const label = labels.findLast(each => Object.hasOwn(this.#scores, each));
    const charted = label ?? this.#clip.suggestions[0]?.[0];
    if (!Object.hasOwn(this.#scores, charted)) return;
    this.#chart.replaceChildren(...scoreChart(charted, this.#scores[charted]));
  }

  /** Pause, and move by a number of frames, which may be negative. */
  async stepFrames(count) {
    this.#screen.pause();
    const frames = await this.#loadFrames();
    this.#showFrame(frames.clamp(frames.at(this.#screen.currentTime) + count));
  }

  /** Make the frame on screen the first one of the span. */
  async trimStart() {
    const time = this.#screen.currentTime;
    const frame = (await this.#loadFrames()).at(time);
    if (frame <= this.#lastFrame) this.#setFirstFrame(frame);
  }

  /** Make the frame on screen the last one of the span. */
  async trimEnd() {
    const time = this.#screen.currentTime;
    const frame = (await this.#loadFrames()).at(time);
    if (frame >= this.#firstFrame) this.#setLastFrame(frame);
  }

  #setFirstFrame(frame) {
    this.#firstFrame = frame;
    this.start = frame === 0 ? this.#clip.start : this.#sourceTimeOf(frame);
    this.#drawSpan();
  }

  #setLastFrame(frame) {
    this.#lastFrame = frame;
    const isUntrimmed = frame === this.#frames.count - 1;
    this.end = isUntrimmed ? this.#clip.end : this.#sourceTimeOf(frame + 1);
    this.#drawSpan();
  }

  #sourceTimeOf(frame) {
    const fileStart = this.#clip.start + this.#frames.delay;
    return floorToMillisecond(fileStart + this.#frames.startOf(frame));
  }

  #showFrame(frame) {
    this.#screen.currentTime = this.#frames.middleOf(frame);
  }

  async #loadFrames() {
    if (this.#frames) return this.#frames;
    this.#framesRequest ??= fetchAboutMedia("frames", this.#clip);
    try {
      this.#frames = new Frames(await this.#framesRequest);
    } finally {
      this.#framesRequest = null; // After a failure, the next key tries again.
    }
    return this.#frames;
  }

  /** Fetch and draw what the video can play without, unless the reviewer has moved on. */
  async #loadDetails() {
    await wait(DETAILS_DELAY_MS);
    if (!this.strip.isConnected) return;
    await this.#loadFrames();
    if (this.#isBlind) return;
    if (this.#chart.isConnected) {
      this.#scores = await fetchAboutMedia("scores", this.#clip);
      this.chartLabels(this.#labels);
    }
    while (this.strip.isConnected) {
      const changes = await fetchAboutMedia("cuts", this.#clip);
      if (changes) return this.#drawCuts(changes);
      await wait(CUTS_POLL_MS);
    }
  }

  /** Mark each change of shot. A dissolve has a width, and a cut has none. */
  #drawCuts(changes) {
    this.#cutTimes = changes.flat();
    for (const [start, end] of changes) {
      const mark = element("i", {className: "cut", title: "A change of shot"});
      mark.style.left = this.#percentOfClip(start);
      mark.style.width = this.#percentOfClip(end - start);
      this.#shadeBefore.before(mark);
    }
  }

  #addHandles() {
    const startHandle = element("b", {className: "handle", title: "Drag the start"});
    const endHandle = element("b", {className: "handle", title: "Drag the end"});
    this.#shadeBefore.append(startHandle);
    this.#shadeAfter.append(endHandle);
    const dragStart = time => {
      const frame = this.#frames.clamp(this.#edgeNear(time));
      this.#setFirstFrame(Math.min(frame, this.#lastFrame));
      this.#showFrame(this.#firstFrame);
    };
    const dragEnd = time => {
      const frame = this.#frames.clamp(this.#edgeNear(time) - 1);
      this.#setLastFrame(Math.max(frame, this.#firstFrame));
      this.#showFrame(this.#lastFrame);
    };
    this.#onDrag(startHandle, dragStart, () => this.start - this.#clip.start);
    this.#onDrag(endHandle, dragEnd, () => this.end - this.#clip.start);
  }

  /** Return the number of the frame that starts at a cut near this time, or else nearest to it. */
  #edgeNear(time) {
    const reach = SNAP_PIXELS * this.#secondsPerPixel();
    const distance = cutTime => Math.abs(cutTime - time);
    const [cutTime] = this.#cutTimes
      .filter(each => distance(each) <= reach)
      .sort((first, second) => distance(first) - distance(second));
    return this.#frames.nearestEdge(cutTime ?? time);
  }

  /**
   * Call `moveTo(time)` while a mouse or a finger drags a node, and pause the video meanwhile.
   * A handle gives `timeOfNode`, so that it does not jump to the spot at which it was grasped.
   */
  #onDrag(node, moveTo, timeOfNode) {
    node.onpointerdown = down => {
      if (down.button !== 0) return;
      down.stopPropagation();
      node.setPointerCapture(down.pointerId);
      const wasPlaying = !this.#screen.paused;
      this.#screen.pause();
      const secondsPerPixel = this.#secondsPerPixel();
      const pressedPixel = down.clientX - this.#track.getBoundingClientRect().left;
      const startTime = timeOfNode?.() ?? pressedPixel * secondsPerPixel;
      if (!timeOfNode) moveTo(startTime);
      node.onpointermove = async move => {
        await this.#loadFrames();
        moveTo(startTime + (move.clientX - down.clientX) * secondsPerPixel);
      };
      node.onlostpointercapture = () => {
        node.onpointermove = null;
        if (wasPlaying) play(this.#screen);
      };
    };
  }

  #secondsPerPixel() {
    return (this.#clip.end - this.#clip.start) / this.#track.getBoundingClientRect().width;
  }

  /** On each animation frame while the video is shown, move the playhead and loop the span. */
  #followPlayback() {
    const video = this.#screen;
    if (!this.strip.isConnected) return;
    if (this.#frames && !video.paused) {
      const frame = this.#frames.at(video.currentTime);
      if (frame < this.#firstFrame || frame > this.#lastFrame) this.#showFrame(this.#firstFrame);
    }
    this.#playhead.style.translate = this.#percentOfClip(video.currentTime, "cqw");
    requestAnimationFrame(() => this.#followPlayback());
  }

  #drawSpan() {
    const {start, end} = this;
    this.#shadeBefore.style.width = this.#percentOfClip(start - this.#clip.start);
    this.#shadeAfter.style.width = this.#percentOfClip(this.#clip.end - end);
    this.spanText.textContent = `${start} to ${end} s (${(end - start).toFixed(1)} s)`;
  }

  /** Return a duration as a CSS percentage of the untrimmed clip, and so of the strip's width. */
  #percentOfClip(seconds, unit = "%") {
    return `${Math.min((100 * seconds) / (this.#clip.end - this.#clip.start), 100)}${unit}`;
  }
}
