// The view of one clip: it loops above its filmstrip, beside the labels to choose from.

import {caption, element, predictionText, textWithCommands} from "./dom.js";
import {LabelPicker} from "./label-picker.js";
import {isVideo, togglePause} from "./media.js";
import {SpeedControl} from "./speed.js";
import {floorToMillisecond, Timeline} from "./timeline.js";

const WIDEN_SECONDS = 1;

/** Return the view of a clip. `review` is its `QueueReview`, which saves the decision. */
export function clipView(review, clip, media, secondVerdicts) {
  const {screen} = media;
  const picker = new LabelPicker(review.info, clip, secondVerdicts);
  const timeline = new Timeline(clip, media, {isBlind: review.info.second});
  const speed = isVideo(screen) ? new SpeedControl(screen) : null;
  picker.onChange = () => timeline.chartLabels(picker.labels);
  picker.onChange();

  /** Return the clip with the labels and span that are on screen, and with `changes`. */
  function decision(changes) {
    return {...clip, labels: picker.labels, start: timeline.start, end: timeline.end, ...changes};
  }

  function accept() {
    // During a search, Enter takes the first result instead.
    if (picker.isSearching) return picker.toggleNumber(1);
    return review.saveDecisions([decision({status: "accepted"})]);
  }

  function reject() {
    return review.saveDecisions([decision({status: "rejected", labels: clip.labels})]);
  }

  // What is added has not been seen yet, so the clip keeps its verdict and stays on screen.
  function widen(changes) {
    return review.saveDecisions([decision(changes)], {advanceBy: 0, signedBy: clip.reviewer});
  }

  const shortcuts = [
    {keys: ["Enter"], text: "accept", action: accept},
    {keys: ["-", "Delete"], text: "reject", action: reject},
    {
      keys: [..."123456789"],
      keyName: "1–9",
      text: "labels",
      action: key => picker.toggleNumber(Number(key)),
    },
  ];
  if (isVideo(screen)) {
    shortcuts.push(...playbackShortcuts(screen, timeline, speed));
    if (!review.info.second) shortcuts.push(...retimingShortcuts(clip, timeline, widen));
  }

  const stage = element(
    "section",
    {className: "stage"},
    screen,
    isVideo(screen) && timeline.strip,
    ...caption(clip, timeline.spanText, speed?.text),
  );
  return {
    layout: "single",
    nodes: [stage, sidebar(clip, picker, secondVerdicts)],
    shortcuts,
    picker,
    onShown() {
      if (isVideo(screen)) timeline.playFromStart();
    },
  };
}

function playbackShortcuts(video, timeline, speed) {
  return [
    {keys: [" "], keyName: "Space", text: "pause", action: () => togglePause(video)},
    {keys: [","], text: "frame back", repeats: true, action: () => timeline.stepFrames(-1)},
    {keys: ["."], text: "frame on", repeats: true, action: () => timeline.stepFrames(1)},
    {keys: ["<"], text: "slower", action: () => speed.change(-1)},
    {keys: [">"], text: "faster", action: () => speed.change(1)},
    {keys: ["/"], text: "sound", action: () => (video.muted = !video.muted)},
  ];
}

function retimingShortcuts(clip, timeline, widen) {
  const earlierStart = floorToMillisecond(Math.max(clip.start - WIDEN_SECONDS, 0));
  const laterEnd = floorToMillisecond(clip.end + WIDEN_SECONDS);
  return [
    {keys: ["["], text: "start here", action: () => timeline.trimStart()},
    {keys: ["]"], text: "end here", action: () => timeline.trimEnd()},
    {keys: ["{"], text: `${WIDEN_SECONDS} s earlier`, action: () => widen({start: earlierStart})},
    {keys: ["}"], text: `${WIDEN_SECONDS} s later`, action: () => widen({end: laterEnd})},
  ];
}

function sidebar(clip, picker, secondVerdicts) {
  const verdictLines = secondVerdicts.map(({reviewer, status, labels}) =>
    element("small", {}, `${reviewer}, blind: ${status} ${labels.join("; ")}`),
  );
  const hint = clip.suggestions.length
    ? null
    : element("small", {}, ...textWithCommands("Run `vidi suggest` to rank the classes."));
  const prediction = clip.prediction && element("b", {}, predictionText(clip));
  return element("aside", {}, prediction, picker.searchBox, ...verdictLines, picker.list, hint);
}
