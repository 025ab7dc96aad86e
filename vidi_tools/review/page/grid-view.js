// The view of a screenful of clips, which one key accepts together.

import {element, predictionText} from "./dom.js";
import {play} from "./media.js";
import {showsPicture} from "./turns.js";

const leftOutIds = new Set(); // They stay left out on every page of every queue.

/** Return the view of a grid. `screens` holds the screen of each of `clips`. */
export function gridView(review, clips, screens) {
  /** Return a clip's labels, or else the queue's class if that is suggested, or the best guess. */
  function labelsToAccept(clip) {
    if (clip.labels.length) return clip.labels;
    const suggested = clip.suggestions.map(([label]) => label);
    return suggested.includes(review.label) ? [review.label] : suggested.slice(0, 1);
  }

  const canAccept = clip => !isJudged(clip) && labelsToAccept(clip).length > 0;
  const isLit = clip => canAccept(clip) && !leftOutIds.has(clip.id);

  function createTile(clip, screen) {
    const labels = element("b", {}, labelsToAccept(clip).join("; ") || "no label");
    const isGuess = !clip.labels.length && clip.suggestions.length > 0;
    const verdict = isJudged(clip) && ` · ${clip.status}${clip.reviewer && ` by ${clip.reviewer}`}`;
    const title = element("bdi", {}, clip.title);
    const prediction = clip.prediction && ` · ${predictionText(clip)}`;
    const remarks = [isGuess && " (suggested)", prediction, verdict];
    const text = element("small", {}, labels, ...remarks, " · ", title);
    const tile = element("button", {className: "tile", disabled: !canAccept(clip)}, screen, text);
    tile.ariaPressed = isLit(clip);
    tile.onclick = () => {
      if (!leftOutIds.delete(clip.id)) leftOutIds.add(clip.id);
      tile.ariaPressed = isLit(clip);
    };
    return tile;
  }

  function acceptLit() {
    const decisions = clips
      .filter((clip, index) => isLit(clip) && showsPicture(screens[index]))
      .map(clip => ({...clip, labels: labelsToAccept(clip), status: "accepted"}));
    return review.saveDecisions(decisions, {advanceBy: review.itemsPerScreen});
  }

  const text = "accept those that are lit; click one to leave it for later";
  return {
    layout: "grid",
    nodes: clips.map((clip, index) => createTile(clip, screens[index])),
    shortcuts: [{keys: ["Enter"], text, action: acceptLit}],
    onShown: () => screens.forEach(play),
  };
}

/** Return whether a clip has a verdict that the grid must leave alone. */
function isJudged(clip) {
  return clip.status === "rejected" || (clip.status === "accepted" && clip.reviewer !== "");
}
