// The review page's entry point: it wires up the header, opens a queue and draws its views.

/**
 * A view is what the page shows for one position in a queue. Each *-view.js module makes one kind.
 * @typedef {object} View
 * @property {string} layout The CSS class of <main>.
 * @property {Node[]} nodes The contents of <main>.
 * @property {Shortcut[]} shortcuts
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
import {findShortcut, handleKeyDown, UNDO_KEY} from "./keyboard.js";
import {QueueReview} from "./queue.js";
import {post, StaleError} from "./server.js";

const PRELOAD_DELAY_MS = 120; // so that the clip on screen starts playing first
const MEDIA_POLL_MS = 300;

const info = await post("about");
let review; // the QueueReview of the open queue
let view; // the View on screen
let mediaPollTimer;
let lastAction = Promise.resolve();

/** Run an action after all earlier ones, so that quick keys never act on a clip unseen. */
function enqueue(action) {
  lastAction = lastAction.then(action).catch(async error => {
    showToast(error.message);
    if (error instanceof StaleError) {
      review.forgetClips();
      await draw().catch(() => {}); // The first error is the one to show.
    }
  });
}

async function openQueue(name) {
  const queue = await post("queue", {name, label: byId("class").value});
  const wantsGrid = byId("grid").checked;
  review = new QueueReview({info, name, queue, wantsGrid, onChange: draw});
  for (const button of byId("queues").children) button.ariaCurrent = button.dataset.queue === name;
  await draw();
}

/** Show the view for the present position in the queue. */
async function draw() {
  clearTimeout(mediaPollTimer);
  view = await review.createView();
  view.shortcuts.push(...navigationShortcuts());
  byId("main").className = view.layout;
  byId("main").replaceChildren(...view.nodes);
  view.onShown?.();
  byId("keys").replaceChildren(...view.shortcuts.map(shortcutButton));
  drawProgress();
  // A failure to preload is harmless: the clip is requested again when it is shown.
  setTimeout(() => review.preload().catch(() => {}), PRELOAD_DELAY_MS);
  pollForMissingMedia();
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
  return element("button", {onclick: () => press(key)}, element("kbd", {}, keyName), text);
}

function drawProgress() {
  const {position, length} = review;
  const number = Math.min(position + 1, length);
  const text = `${number.toLocaleString()} of ${length.toLocaleString()}`;
  byId("place").textContent = length ? text : "";
  byId("progress").value = length ? position / length : 0;
}

/** If a clip on screen is waiting for its file, ask the server about it again shortly. */
function pollForMissingMedia() {
  const waiting = review.clipsAwaitingMedia();
  if (!waiting.length) return;
  function drawAgain() {
    review.forgetClips(waiting);
    return draw();
  }
  mediaPollTimer = setTimeout(() => enqueue(drawAgain), MEDIA_POLL_MS);
}

/** Run a key's shortcut in the view that is on screen when the key's turn comes. */
function press(key) {
  // A button that kept the focus would also take the next Enter or Space as a click.
  if (document.activeElement.tagName !== "INPUT") document.activeElement.blur();
  enqueue(() => {
    showToast("");
    return findShortcut(view, key)?.action(key);
  });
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
    button.onclick = () => enqueue(() => openQueue(button.dataset.queue));
  }
  for (const control of [byId("class"), byId("grid")]) {
    control.onchange = () => {
      control.blur();
      enqueue(() => openQueue(review?.name ?? firstQueueName()));
    };
  }
  for (const label of Object.keys(info.classes).sort()) {
    byId("class").append(element("option", {value: label}, label));
  }
  const pass = info.second ? " · blind second pass" : "";
  byId("who").textContent = `${info.reviewer} · ${info.corpus}${pass}`;
  byId("theme").onclick = toggleTheme;
  // A second pass has one queue, and a choice of class would give the labels away.
  for (const id of ["queues", "class", "grid-switch"]) byId(id).hidden = info.second;
}

function firstQueueName() {
  if (info.second) return "second";
  return info.filtered ? "all" : "proposals";
}

setUpHeader();
addEventListener("keydown", event => {
  if (view) handleKeyDown(event, view, press);
});
enqueue(() => openQueue(firstQueueName()));
