// The real times of a video's frames, which need not be evenly spaced.

/** The frames of one clip, numbered from 0. Times are in seconds from the start of its file. */
export class Frames {
  delay; // from the start of the clip's span to its first frame
  #edges;

  /** `edges` holds the time at which each frame starts, and then that at which the last ends. */
  constructor({edges, delay}) {
    this.delay = delay;
    this.#edges = edges;
  }

  get count() {
    return this.#edges.length - 1;
  }

  /** Return the number of the frame that is on screen at a time. */
  at(time) {
    return this.clamp(this.#edges.findLastIndex(edge => edge <= time));
  }

  /** Return the number of the frame whose start is nearest to a time, or `count` for the end. */
  nearestEdge(time) {
    const frame = this.at(time);
    return time < this.middleOf(frame) ? frame : frame + 1;
  }

  startOf(frame) {
    return this.#edges[frame];
  }

  /** Return the time to seek to for a frame, at which rounding cannot show its neighbour. */
  middleOf(frame) {
    return (this.#edges[frame] + this.#edges[frame + 1]) / 2;
  }

  /** Return the existing frame that is nearest to a number. */
  clamp(frame) {
    return Math.max(0, Math.min(frame, this.count - 1));
  }
}
