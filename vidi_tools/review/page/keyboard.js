// Send each key press to one place: the control that has the focus, the search box, or a shortcut.

/** The name that stands for Ctrl-Z or Cmd-Z in a shortcut's `keys`. */
export const UNDO_KEY = "Undo";

export const JUDGING_KEYS = ["Enter", "-", "Delete"];

const isLetter = key => /^\p{L}$/u.test(key);
const picksSearchResult = key => key === "Enter" || /^\d$/.test(key);

export function findShortcut(view, key) {
  return view.shortcuts.find(shortcut => shortcut.keys.includes(key));
}

/** Handle a `keydown` event. `press(key)` is called if the key is one of the view's shortcuts. */
export function handleKeyDown(event, view, press) {
  const key = keyOf(event);
  if (!key || event.isComposing || event.defaultPrevented) return;
  const {picker} = view;
  if (key === "Escape") {
    picker?.clearSearch();
    document.activeElement.blur();
    return;
  }
  if (belongsToControl(key, event.target, picker)) return;
  if (isLetter(key)) {
    picker?.searchBox.focus();
    return;
  }
  const shortcut = findShortcut(view, key);
  if (!shortcut) return;
  event.preventDefault();
  // A key that is held down must not judge clips unseen.
  if (!event.repeat || shortcut.repeats) press(key);
}

/** Keep a click from giving a button or a link the focus, which would then take the next Enter. */
export function handleMouseDown(event) {
  if (!event.target.closest("button, a")) return;
  event.preventDefault();
  document.activeElement.blur();
}

/** Return whether a key is left to the search, or to `focused`, the element with the focus. */
function belongsToControl(key, focused, picker) {
  if (picker?.isSearching && !focused.matches("button, a")) return !picksSearchResult(key);
  if (focused.tagName === "SELECT") return true;
  const isControl = focused.matches("button, a, input, textarea");
  return isControl && (JUDGING_KEYS.includes(key) || key === " ");
}

/** Return the name of the event's key, or null for a command that is left to the browser. */
function keyOf(event) {
  // AltGr, which some layouts need for brackets, also sets Ctrl.
  const isCommand = event.metaKey || (event.ctrlKey && !event.altKey);
  if (!isCommand) return event.key;
  return event.key === "z" ? UNDO_KEY : null;
}
