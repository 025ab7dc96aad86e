// Send each key press either to a shortcut of the view on screen or to its search box.

/** The name that stands for Ctrl-Z or Cmd-Z in a shortcut's `keys`. */
export const UNDO_KEY = "Undo";

const isLetter = key => /^\p{L}$/u.test(key);
const worksDuringSearch = key => key === "Enter" || key === UNDO_KEY || /^\d$/.test(key);

export function findShortcut(view, key) {
  return view.shortcuts.find(shortcut => shortcut.keys.includes(key));
}

/** Handle a `keydown` event. `press(key)` is called if the key is one of the view's shortcuts. */
export function handleKeyDown(event, view, press) {
  const key = keyOf(event);
  if (!key || event.target.tagName === "SELECT") return;
  const {picker} = view;
  if (picker && key === "Escape") {
    picker.clearSearch();
    return;
  }
  if (picker?.isSearching && !worksDuringSearch(key)) return; // The key goes to the search box.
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

/** Return the name of the event's key, or null for a command that is left to the browser. */
function keyOf(event) {
  // AltGr, which some layouts need for brackets, also sets Ctrl.
  const isCommand = event.metaKey || (event.ctrlKey && !event.altKey);
  if (!isCommand) return event.key;
  return event.key === "z" ? UNDO_KEY : null;
}
