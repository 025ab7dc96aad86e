// Create the players of clips, and keep those of the next few clips loaded.
//
// A clip's *screen* is the element that shows it: a <video>, an <img>, or a message if the clip
// has no file.

import {element} from "./dom.js";

// About as in style.css. They only decide how many frames a filmstrip has.
const NARROW_PIXELS = 760;
const SIDEBAR_PIXELS = 440;
const FILMSTRIP_HEIGHT_PIXELS = 56;

export const isVideo = screen => screen.tagName === "VIDEO";

/** Start a screen if it is a video. The browser's refusal, as after a quick pause, is ignored. */
export function play(screen) {
  if (isVideo(screen)) screen.play().catch(() => {});
}

export function togglePause(screen) {
  if (!isVideo(screen)) return;
  if (screen.paused) play(screen);
  else screen.pause();
}

/** Return a clip's screen. It starts loading at once, so it can be made before it is shown. */
function createScreen(clip) {
  if (!clip.media) {
    const text = clip.failure
      ? `This span cannot be had: ${clip.failure}.`
      : "Fetching the new span…";
    return element("p", {className: "screen"}, text);
  }
  const common = {className: "screen", src: `media/${clip.media}`};
  const isImage = clip.start === null;
  if (isImage) return element("img", {...common, alt: ""});
  return element("video", {...common, muted: true, loop: true, playsInline: true, preload: "auto"});
}

/** Return the picture of a video's frames side by side, or null if the clip has no video. */
function createFilmstrip(clip) {
  if (!clip.media || clip.start === null) return null;
  const width = innerWidth - (innerWidth > NARROW_PIXELS ? SIDEBAR_PIXELS : 0);
  const aspect = Math.ceil(width / FILMSTRIP_HEIGHT_PIXELS);
  return element("img", {src: `strip/${clip.media}&aspect=${aspect}`, alt: "", draggable: false});
}

/** Return the `frames`, `cuts` or `scores` of a clip. review/media_routes.py describes them. */
export async function fetchAboutMedia(topic, clip) {
  const response = await fetch(`${topic}/${clip.media}`).catch(() => null);
  if (!response?.ok) throw new Error(`The clip’s ${topic} could not be read. Reload the page.`);
  return response.json();
}

/** The screens and filmstrips that are loaded for one queue. */
export class MediaCache {
  #loaded = new Map();
  #withFilmstrips;

  constructor({withFilmstrips}) {
    this.#withFilmstrips = withFilmstrips;
  }

  /** Return a clip's `{screen, filmstrip}`, and start loading them if that has not begun. */
  get(clip) {
    const key = clip.media ?? `${clip.id} ${clip.failure}`;
    if (!this.#loaded.has(key)) {
      const screen = createScreen(clip);
      const filmstrip = this.#withFilmstrips ? createFilmstrip(clip) : null;
      this.#loaded.set(key, {screen, filmstrip});
    }
    return this.#loaded.get(key);
  }

  /** Load the media of these clips, and unload all other media. */
  keepOnly(clips) {
    const wanted = new Set(clips.map(clip => this.get(clip)));
    for (const [key, media] of this.#loaded) {
      if (wanted.has(media)) continue;
      media.screen.removeAttribute("src");
      if (isVideo(media.screen)) media.screen.load(); // This frees its decoder.
      this.#loaded.delete(key);
    }
  }
}
