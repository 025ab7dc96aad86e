// The view of a screenful of clips, which one key accepts together.

import {element} from "./dom.js";
import {play} from "./media.js";

/** Return the view of a grid. `screens` holds the screen of each of `clips`. */
export function gridView(review, clips, screens) {
  // A clip needs a label to be accepted, so one that has none cannot be selected.
  const selected = new Set(clips.filter(clip => clip.labels.length && clip.status !== "rejected"));

  function createTile(clip, screen) {
    const labels = element("b", {}, clip.labels.join("; ") || "no label");
    const text = element("small", {}, labels, " · ", element("bdi", {}, clip.title));
    const tile = element("button", {className: "tile"}, screen, text);
    tile.ariaPressed = selected.has(clip);
    tile.onclick = () => {
      if (selected.has(clip)) selected.delete(clip);
      else if (clip.labels.length) selected.add(clip);
      tile.ariaPressed = selected.has(clip);
    };
    return tile;
  }

  function acceptSelected() {
    const decisions = [...selected].map(clip => ({...clip, status: "accepted"}));
    return review.saveDecisions(decisions, {advanceBy: clips.length});
  }

  const text = "accept those that are lit; click one to leave it for later";
  return {
    layout: "grid",
    nodes: clips.map((clip, index) => createTile(clip, screens[index])),
    shortcuts: [{keys: ["Enter"], text, action: acceptSelected}],
    onShown: () => screens.forEach(play),
  };
}
