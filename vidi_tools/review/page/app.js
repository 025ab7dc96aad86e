// The queue: what is on screen, what is loaded ahead, and what can be undone.

import {grid, pair} from "./several.js";
import {single} from "./single.js";
import {el, post, screenFor, withCode} from "./tools.js";

const SCREENFUL = 12, AHEAD = 2;
const EMPTY = {
  proposals: ["No proposals", "`vidi fetch --lang tr` searches for clips to propose."],
  audits: ["No labels in doubt", "`vidi suggest` looks for accepted clips whose labels seem wrong."],
  pairs: ["No pairs to judge", "`vidi dedup` finds copies."],
  disputes: ["No disputes", "`vidi review --second` has someone else judge clips again, blind."],
  all: ["No clips here", "`vidi import` and `vidi fetch` bring some."],
  second: ["Nothing to look at again", "A second pass shows the clips that others have judged."],
};
const $ = id => document.getElementById(id);
const about = await post("about");
const clips = new Map(), loaded = new Map(), undos = [];
let name, queue, place, view, waiting, work = Promise.resolve();

const isGrid = () => $("grid").checked && name !== "pairs";
const stride = () => (isGrid() ? SCREENFUL : 1);

// Actions take turns, so that quick keys never act on a clip that is not on screen yet.
function act(action) {
  work = work.then(action).catch(async error => {
    toast(error.message);
    if (!error.isStale) return;
    clips.clear();
    await show().catch(() => {});
  });
}

function toast(text) {
  Object.assign($("toast"), {textContent: text, hidden: !text});
}

async function know(ids) {
  const lacking = ids.filter(id => !clips.has(id));
  if (lacking.length) remember(await post("clips", {ids: lacking}));
}

function remember(answer) {
  for (const clip of Object.values(answer)) clips.set(clip.id, clip);
}

function mediaOf(clip) {
  const key = clip.media ?? `${clip.id} ${clip.failure}`;
  if (!loaded.has(key)) {
    const hasStrip = clip.media && clip.start !== null && !isGrid() && name !== "pairs";
    loaded.set(key, {screen: screenFor(clip), strip: hasStrip && el("img", {src: `strip/${clip.media}`, alt: ""})});
  }
  return loaded.get(key);
}

function loadAhead() {
  const ids = queue.items.slice(place, place + stride() + AHEAD).flat();
  const wanted = new Set(ids.filter(id => clips.has(id)).map(id => mediaOf(clips.get(id))));
  for (const [key, media] of loaded) {
    if (wanted.has(media)) continue;
    media.screen.removeAttribute("src");
    media.screen.load?.(); // frees its decoder
    loaded.delete(key);
  }
}

async function viewOf(ids) {
  const shown = ids.map(id => clips.get(id)).filter(Boolean);
  const screens = shown.map(clip => mediaOf(clip).screen);
  if (shown.length < ids.length && !isGrid()) return notice("This clip has been deleted", "Go on with →.");
  if (isGrid()) return grid(desk, shown, screens);
  const context = ["pairs", "disputes"].includes(name) ? await post("context", {ids}) : {reviews: []};
  if (name !== "pairs") return single(desk, shown[0], mediaOf(shown[0]), context.reviews);
  return context.pairs.length ? pair(desk, shown, screens, context.pairs[0]) : notice("This pair has been deleted");
}

function notice(title, ...lines) {
  return {layout: "empty", keys: [], nodes: [el("h1", {}, title), ...lines.map(line => el("p", {}, ...withCode(line)))]};
}

async function show() {
  clearTimeout(waiting);
  const ids = queue.items.slice(place, place + stride()).flat();
  await know(ids);
  const unfetched = queue.unfetched ? `${queue.unfetched} more wait for \`vidi fetch\`.` : "";
  const ending = queue.items.length ? ["That was the last one", "All is saved. Commit annotations/ to share it."] : EMPTY[name];
  view = ids.length ? await viewOf(ids) : notice(...ending, unfetched, queue.note);
  view.keys.push(
    [["ArrowLeft"], "back", () => go(-stride()), "←"],
    [["ArrowRight"], "skip", () => go(stride()), "→"],
    [["Undo"], "undo", undo, "Ctrl Z"],
  );
  $("main").className = view.layout;
  $("main").replaceChildren(...view.nodes);
  view.start?.();
  $("keys").replaceChildren(...view.keys.map(([[key], text, , shown]) =>
    el("button", {onclick: () => press(key)}, el("kbd", {}, shown ?? key), text)));
  const total = queue.items.length;
  $("place").textContent = total ? `${Math.min(place + 1, total).toLocaleString()} of ${total.toLocaleString()}` : "";
  $("progress").value = total && place / total;
  const next = queue.items.slice(place, place + stride() + AHEAD).flat();
  const batch = next.every(id => clips.has(id)) ? [] : queue.items.slice(place, place + 40).flat();
  // Once this clip is playing.
  setTimeout(() => know(batch).then(loadAhead, () => {}), 120);
  const pending = ids.filter(id => clips.has(id) && !clips.get(id).media && !clips.get(id).failure);
  if (pending.length) waiting = setTimeout(() => act(() => lookAgain(pending)), 300);
}

function lookAgain(ids) {
  ids.forEach(id => clips.delete(id));
  return show();
}

function go(steps) {
  place = Math.max(0, Math.min(place + steps, queue.items.length));
  return show();
}

async function undo() {
  const last = undos.pop();
  if (!last) return toast("There is nothing to undo.");
  place = last.place;
  await last.revert();
  await show();
}

const desk = {
  about,
  // The page moves on only once the server has the decisions on disk.
  async save(decisions, steps, reviewer = null) {
    const before = decisions.map(({id}) => clips.get(id));
    remember(await post("decide", {decisions: decisions.map(each => ({...each, reviewer}))}));
    const revert = async () => {
      const back = before.map(clip => ({status: "proposed", ...clip, version: clips.get(clip.id)?.version ?? ""}));
      remember(await post("decide", {decisions: back}));
    };
    undos.push({place, revert});
    await go(steps);
  },
  async judge({a, b, verdict: seen}, verdict) {
    await post("judge", {ids: [a, b], seen, verdict});
    undos.push({place, revert: () => post("judge", {ids: [a, b], seen: verdict, verdict: seen})});
    await go(1);
  },
};

async function open(chosen) {
  name = chosen;
  queue = await post("queue", {name, label: $("class").value});
  place = undos.length = 0;
  clips.clear();
  loaded.clear();
  for (const button of $("queues").children) button.ariaCurrent = button.dataset.queue === name;
  await show();
}

function press(key) {
  document.activeElement.tagName === "INPUT" || document.activeElement.blur();
  act(() => {
    toast("");
    return view.keys.find(([keys]) => keys.includes(key))?.[2](key);
  });
}

addEventListener("keydown", event => {
  if (!view || event.target.tagName === "SELECT") return;
  // AltGr, which some layouts need for brackets, also sets Ctrl.
  const isCommand = event.metaKey || (event.ctrlKey && !event.altKey);
  const key = isCommand ? event.key === "z" && "Undo" : event.key;
  if (!key) return;
  if (key === "Escape" && view.search) {
    view.search.value = "";
    view.search.oninput();
  } else if (view.search?.value && !/^(Enter|\d|Undo)$/.test(key)) {
    return;
  } else if (/^\p{L}$/u.test(key)) {
    view.search?.focus();
  } else if (view.keys.some(([keys]) => keys.includes(key))) {
    event.preventDefault();
    // A key that is held down must not judge clips unseen.
    if (!event.repeat || ",.".includes(key)) press(key);
  }
});

for (const button of $("queues").children) button.onclick = () => act(() => open(button.dataset.queue));
for (const control of [$("class"), $("grid")]) control.onchange = () => (control.blur(), act(() => open(name)));
$("class").append(...Object.keys(about.classes).sort().map(label => el("option", {value: label}, label)));
$("who").textContent = `${about.reviewer} · ${about.corpus}${about.second ? " · blind second pass" : ""}`;
$("theme").onclick = () => {
  const {style} = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
};
for (const id of ["queues", "class", "grid-switch"]) $(id).hidden = about.second;
act(() => open(about.second ? "second" : about.filtered ? "all" : "proposals"));
