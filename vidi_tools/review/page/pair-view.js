// The view of a pair of possible duplicates: two clips side by side, playing in step.

import {caption, element} from "./dom.js";
import {isVideo, play, togglePause} from "./media.js";

const MIN_OVERLAP_SECONDS = 0.2; // With less in common, the two clips play freely.
const EARLY_TOLERANCE_SECONDS = 0.05;
const MAX_DRIFT_SECONDS = 0.1;

/** Return the view of a pair. `clips` and `screens` hold its clips `a` and `b`, in that order. */
export function pairView(review, pair, clips, screens) {
  const offset = pair.offset ?? 0;
  const stages = clips.map((clip, side) => {
    const labels = element("b", {}, clip.labels.join("; "));
    return element("section", {className: "stage"}, screens[side], ...caption(clip, labels));
  });
  const question = pair.kind === "scene" ? "Another moment from one camera?" : "The same footage?";
  const summary = element(
    "p",
    {className: "wide"},
    element("b", {}, question),
    ` Score ${pair.score ?? "unknown"}, offset ${offset} s.`,
    pair.verdict && ` Now ${pair.verdict}.`,
  );
  const confirm = () => review.judgePair(pair, "confirmed");
  const deny = () => review.judgePair(pair, "denied");
  return {
    layout: "pair",
    nodes: [...stages, summary],
    shortcuts: [
      {keys: ["Enter"], text: "keep them in one group", action: confirm},
      {keys: ["-", "Delete"], text: "they are unrelated", action: deny},
      {keys: [" "], keyName: "Space", text: "pause", action: () => screens.forEach(togglePause)},
    ],
    onShown() {
      screens.forEach(play);
      const [a, b] = screens;
      if (isVideo(a) && isVideo(b)) keepInStep(a, b, offset);
    },
  };
}

/**
 * Loop two videos in step over the stretch that both have, for as long as they are shown.
 * `offset` is the time in `a`, in seconds, at which `b` starts.
 */
function keepInStep(a, b, offset) {
  if (!a.isConnected) return;
  const overlapStart = Math.max(offset, 0);
  const overlapEnd = Math.min(a.duration, offset + b.duration);
  if (overlapEnd - overlapStart > MIN_OVERLAP_SECONDS && !a.seeking && !b.seeking) {
    const isEarly = a.currentTime < overlapStart - EARLY_TOLERANCE_SECONDS;
    if (isEarly || a.currentTime >= overlapEnd) a.currentTime = overlapStart;
    const timeInB = a.currentTime - offset;
    if (Math.abs(timeInB - b.currentTime) > MAX_DRIFT_SECONDS) b.currentTime = timeInB;
  }
  requestAnimationFrame(() => keepInStep(a, b, offset));
}
