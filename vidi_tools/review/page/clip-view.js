// One clip: it loops above its filmstrip, beside the labels.

import {caption, el, play, withCode} from "./tools.js";

const plain = text => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("ı", "i").toLowerCase();
// Down to the millisecond, as vidi stores times.
const floored = seconds => Math.floor(seconds * 1000 + 1e-3) / 1000;

export function single(desk, clip, {screen, strip}, reviews) {
  const {classes, aliases, second} = desk.about;
  const scores = Object.fromEntries(clip.suggestions);
  const guess = second ? [] : clip.suggestions.slice(0, 1).map(([label]) => label);
  const labels = new Set(clip.labels.length ? clip.labels : guess);
  const offered = new Set([...Object.keys(scores), ...labels, ...reviews.flatMap(each => each.labels)]);
  let {start, end} = clip;

  const list = el("div", {className: "choices"});
  const search = el("input", {placeholder: "Type to find any class", oninput: drawChoices});
  const [before, after, head] = [el("i"), el("i"), el("i", {className: "head"})];
  const times = el("span");

  function found() {
    const typed = plain(search.value.trim());
    const rank = name => plain([name, ...(aliases[name] ?? [])].join(" ")).indexOf(typed);
    return Object.keys(classes).filter(name => rank(name) >= 0).sort((a, b) => rank(a) - rank(b));
  }
  const choices = () => (search.value ? found().slice(0, 9) : [...offered]);

  function toggle(label) {
    if (!label) return;
    if (!labels.delete(label)) {
      label === "none" ? labels.clear() : labels.delete("none");
      labels.add(label);
    }
    offered.add(label);
    search.value = "";
    search.blur();
    drawChoices();
  }

  function drawChoices() {
    list.replaceChildren(...choices().map((label, number) => el(
      "button",
      {className: "choice", ariaPressed: labels.has(label), onclick: () => toggle(label)},
      el("kbd", {}, number + 1),
      el("b", {dir: "auto"}, label),
      el("span", {}, label in scores && `${Math.round(100 * scores[label])}%`),
      el("small", {}, classes[label]),
    )));
  }

  const isVideo = screen.tagName === "VIDEO";
  const share = time => `${(100 * time) / (clip.end - clip.start)}%`;
  let frame = 1 / 30;
  const rate = isVideo && fetch(`frame/${clip.media}`).then(answer => answer.json()).then(
    seconds => (frame = seconds), () => {},
  );
  // The start of the frame on screen.
  const shown = () => Math.floor(Math.min(screen.currentTime, screen.duration - frame / 2) / frame) * frame;

  function drawSpan() {
    if (clip.start === null) return;
    Object.assign(before.style, {left: 0, width: share(start - clip.start)});
    Object.assign(after.style, {right: 0, width: share(clip.end - end)});
    times.textContent = `${start} to ${end} s (${(end - start).toFixed(1)} s)`;
  }

  function follow() {
    if (!screen.isConnected) return;
    const time = clip.start + screen.currentTime;
    if (!screen.paused && (time < start - frame || time >= end)) screen.currentTime = start - clip.start + frame / 2;
    head.style.left = share(screen.currentTime);
    requestAnimationFrame(follow);
  }

  async function step(frames) {
    screen.pause();
    await rate;
    screen.currentTime = Math.max(shown() + (frames + 0.5) * frame, 0);
  }

  async function trim(isStart) {
    await rate;
    const time = clip.start + shown();
    if (isStart && floored(time) < end) start = floored(time);
    if (!isStart && time >= start) end = Math.min(floored(time + frame), clip.end);
    drawSpan();
  }

  const decide = (status, changes = {}) => [{...clip, status, labels: [...labels], start, end, ...changes}];
  // What is added has not been seen yet, so the clip stays for a verdict.
  const widen = changes => desk.save(decide(clip.status, changes), 0, clip.reviewer);
  const accept = () => (search.value ? toggle(found()[0]) : desk.save(decide("accepted"), 1));
  const keys = [
    [["Enter"], "accept", accept],
    [["-", "Delete"], "reject", () => desk.save(decide("rejected", {labels: clip.labels}), 1)],
    [[..."123456789"], "labels", key => toggle(choices()[key - 1]), "1–9"],
    ...(isVideo ? [
      [[" "], "pause", () => (screen.paused ? play(screen) : screen.pause()), "Space"],
      [[","], "frame back", () => step(-1)],
      [["."], "frame on", () => step(1)],
      [["/"], "sound", () => (screen.muted = !screen.muted)],
    ] : []),
    ...(isVideo && !second ? [
      [["["], "start here", () => trim(true)],
      [["]"], "end here", () => trim(false)],
      [["{"], "1 s earlier", () => widen({start: floored(Math.max(clip.start - 1, 0))})],
      [["}"], "1 s later", () => widen({end: floored(clip.end + 1)})],
    ] : []),
  ];

  function seek(event) {
    const box = event.currentTarget.getBoundingClientRect();
    screen.currentTime = ((event.clientX - box.left) / box.width) * screen.duration;
  }

  const opinions = reviews.map(({reviewer, status, labels}) =>
    el("small", {}, `${reviewer}, blind: ${status} ${labels.join("; ")}`));
  const hint = !clip.suggestions.length && el("small", {}, ...withCode("Run `vidi suggest` to rank the classes."));
  drawChoices();
  drawSpan();
  return {
    layout: "single",
    keys,
    search,
    nodes: [
      el("section", {className: "stage"}, screen,
        isVideo && el("div", {className: "strip", onclick: seek}, strip, before, after, head),
        ...caption(clip, times)),
      el("aside", {}, search, ...opinions, list, hint),
    ],
    start() {
      if (!isVideo) return;
      screen.currentTime &&= 0;
      play(screen);
      follow();
    },
  };
}
