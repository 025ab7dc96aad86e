// The review page's entry point: it wires up the header, opens a queue and draws its views.

/**
 * A view is what the page shows for one position in a queue. Each *-view.js module makes one kind.
 * @typedef {object} View
 * @property {string} layout The CSS class of <main>.
 * @property {Node[]} nodes The contents of <main>.
 * @property {Shortcut[]} shortcuts
 * @property {Element[]} [screens] What must have been seen before the item can be judged.
 * @property {LabelPicker} [picker] Receives the letters that are typed.
 * @property {() => void} [onShown] Is called once the nodes are on the page.
 */

/**
 * A shortcut is an action that a key starts. It also gets a button in the footer.
 * @typedef {object} Shortcut
 * @property {string[]} keys Values of `KeyboardEvent.key`.
 * @property {string} [keyName] What the button calls the key, if not the first of `keys`.
 * @property {string} text What the button says that the key does.
 * @property {boolean} [repeats] Whether holding the key down repeats the action.
 * @property {(key: string) => unknown} action
 */

import {byId, element, showToast} from "./dom.js";
import {findShortcut, handleKeyDown, handleMouseDown, JUDGING_KEYS, UNDO_KEY} from "./keyboard.js";
import {QueueReview} from "./queue.js";
import {post} from "./server.js";
import {Turns} from "./turns.js";

const PRELOAD_DELAY_MS = 120; // so that the clip on screen starts playing first
const MEDIA_POLL_MS = 300;
const NAVIGATION_KEYS = ["ArrowLeft", "ArrowRight", UNDO_KEY];

const info = await post("about");
const turns = new Turns(() => drawAfresh());
let review; // the QueueReview of the open queue
let view; // the View on screen
let lastAction = Promise.resolve();

async function openQueue(name) {
  const label = byId("class").value;
  const queue = await post("queue", {name, label});
  const wantsGrid = byId("grid").checked;
  review = new QueueReview({info, name, label, queue, wantsGrid, turns, onChange: draw});
  for (const button of byId("queues").children) button.ariaCurrent = button.dataset.queue === name;
  await draw();
}

/** Show the view for the present position in the queue. */
async function draw() {
  view = await review.createView();
  view.shortcuts.push(...navigationShortcuts());
  byId("main").className = view.layout;
  byId("main").replaceChildren(...view.nodes);
  view.onShown?.();
  turns.present(view.screens ?? []);
  byId("keys").replaceChildren(...view.shortcuts.map(shortcutButton));
  drawProgress();
  // A failure to preload is harmless: the clip is requested again when it is shown.
  setTimeout(() => review.preload().catch(() => {}), PRELOAD_DELAY_MS);
  awaitMissingMedia().catch(error => showToast(error.message));
}

/** Show the present position with the server's latest records of some clips, or of all. */
async function drawAfresh(clips) {
  review.forgetClips(clips);
  await draw();
}

function navigationShortcuts() {
  const step = review.itemsPerScreen;
  return [
    {keys: ["ArrowLeft"], keyName: "←", text: "back", action: () => review.move(-step)},
    {keys: ["ArrowRight"], keyName: "→", text: "skip", action: () => review.move(step)},
    {keys: [UNDO_KEY], keyName: "Ctrl Z", text: "undo", action: () => review.undo()},
  ];
}

function shortcutButton({keys: [key], keyName = key, text}) {
  function onclick(event) {
    // The second click of a double click would land on the next clip's button.
    const isRepeat = event.detail > 1 && JUDGING_KEYS.includes(key);
    if (!isRepeat) press(key);
  }
  const button = element("button", {onclick}, element("kbd", {}, keyName), text);
  button.dataset.key = key;
  return button;
}

function drawProgress() {
  const {position, length} = review;
  const number = Math.min(position + 1, length);
  const text = `${number.toLocaleString()} of ${length.toLocaleString()}`;
  byId("place").textContent = length ? text : "";
  byId("progress").value = length ? position / length : 0;
}

/** If a clip on screen is waiting for its file, draw the page again when that wait is over. */
async function awaitMissingMedia() {
  const waitingView = view;
  const clips = review.clipsAwaitingMedia();
  while (clips.length && view === waitingView) {
    await new Promise(resolve => setTimeout(resolve, MEDIA_POLL_MS));
    if ((await review.hasNewsOf(clips)) && view === waitingView && !turns.isClosed) {
      turns.take(() => drawAfresh(clips));
      return;
    }
  }
}

/** Run a key's shortcut, unless the item that it was pressed on is gone or going by then. */
function press(key) {
  const pressedView = view;
  function act() {
    const isCurrent = view === pressedView && !turns.isClosed;
    if (!isCurrent && !NAVIGATION_KEYS.includes(key)) return;
    showToast("");
    return findShortcut(view, key)?.action(key);
  }
  // Some actions take a moment, such as a trim, which the verdict after it must include.
  lastAction = lastAction.then(act).catch(error => showToast(error.message));
}

function toggleTheme() {
  const {style} = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function setUpHeader() {
  for (const button of byId("queues").children) {
    button.onclick = () => turns.take(() => openQueue(button.dataset.queue));
  }
  for (const control of [byId("class"), byId("grid")]) {
    control.onchange = () => {
      control.blur();
      turns.take(() => openQueue(review?.name ?? firstQueueName()));
    };
  }
  for (const label of Object.keys(info.classes).sort()) {
    byId("class").append(element("option", {value: label}, label));
  }
  const pass = info.second ? " · blind second pass" : "";
  byId("who").textContent = `${info.reviewer} · ${info.corpus}${pass}`;
  document.querySelector("[data-queue=mistakes]").hidden = !info.has_run;
  byId("theme").onclick = toggleTheme;
  // A second pass has one queue, and a choice of class would give the labels away.
  for (const id of ["queues", "class", "grid-switch"]) byId(id).hidden = info.second;
}

function firstQueueName() {
  if (info.second) return "second";
  if (info.has_run) return "mistakes";
  return info.filtered ? "all" : "proposals";
}

setUpHeader();
addEventListener("keydown", event => {
  if (view) handleKeyDown(event, view, press);
});
addEventListener("mousedown", handleMouseDown);
addEventListener("beforeunload", event => {
  if (turns.isBusy) event.preventDefault(); // The reviewer would miss a refusal.
});
turns.take(() => openQueue(firstQueueName()));
