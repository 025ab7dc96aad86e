// The speed at which clips play. It holds from one clip to the next.

import {element} from "./dom.js";

const SPEEDS = [0.25, 0.5, 1, 1.5, 2, 4];

let speed = 1;

/** Sets the speed of one video. Show `text` to see it. */
export class SpeedControl {
  text = element("span", {className: "speed"});
  #video;

  constructor(video) {
    this.#video = video;
    this.#apply();
  }

  /** Take the next speed up (1) or down (-1). */
  change(steps) {
    speed = SPEEDS[SPEEDS.indexOf(speed) + steps] ?? speed;
    this.#apply();
  }

  #apply() {
    this.#video.playbackRate = speed;
    this.text.textContent = `${speed}× speed`;
    this.text.hidden = speed === 1;
  }
}
