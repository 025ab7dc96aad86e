// Two clips side by side and in step, and a screenful of one class.

import {caption, el, play} from "./tools.js";

export function pair(desk, clips, screens, found) {
  const offset = found.offset ?? 0;
  const [a, b] = screens;

  // Only the stretch that both have is played.
  function follow() {
    if (!a.isConnected) return;
    const first = Math.max(offset, 0), last = Math.min(a.duration, offset + b.duration);
    if (last - first > 0.2 && !a.seeking && !b.seeking) {
      if (a.currentTime < first - 0.05 || a.currentTime >= last) a.currentTime = first;
      if (Math.abs(a.currentTime - offset - b.currentTime) > 0.1) b.currentTime = a.currentTime - offset;
    }
    requestAnimationFrame(follow);
  }

  const kind = found.kind === "scene" ? "Another moment from one camera?" : "The same footage?";
  const verdict = found.verdict && ` Now ${found.verdict}.`;
  return {
    layout: "pair",
    keys: [
      [["Enter"], "keep them in one group", () => desk.judge(found, "confirmed")],
      [["-", "Delete"], "they are unrelated", () => desk.judge(found, "denied")],
      [[" "], "pause", () => screens.forEach(each => (each.paused ? play(each) : each.pause?.())), "Space"],
    ],
    nodes: [
      ...clips.map((clip, side) => el("section", {className: "stage"}, screens[side],
        ...caption(clip, el("b", {}, clip.labels.join("; "))))),
      el("p", {className: "wide"}, el("b", {}, kind), ` Score ${found.score ?? "unknown"}, offset ${offset} s.`, verdict),
    ],
    start() {
      screens.forEach(play);
      if (screens.every(each => each.tagName === "VIDEO")) follow();
    },
  };
}

export function grid(desk, clips, screens) {
  const chosen = new Set(clips.filter(clip => clip.labels.length && clip.status !== "rejected"));
  const tiles = clips.map((clip, number) => {
    const onclick = () => {
      if (!chosen.delete(clip) && clip.labels.length) chosen.add(clip);
      tile.ariaPressed = chosen.has(clip);
    };
    const text = el("small", {}, el("b", {}, clip.labels.join("; ") || "no label"), " · ", el("bdi", {}, clip.title));
    const tile = el("button", {className: "tile", ariaPressed: chosen.has(clip), onclick}, screens[number], text);
    return tile;
  });
  const accept = () => desk.save([...chosen].map(clip => ({...clip, status: "accepted"})), clips.length);
  return {
    layout: "grid",
    keys: [[["Enter"], "accept those that are lit; click one to leave it for later", accept]],
    nodes: tiles,
    start: () => screens.forEach(play),
  };
}
