// Build DOM nodes. Text only ever becomes text nodes, so no title or query can become markup.

export const byId = id => document.getElementById(id);

/** Return a new element. Falsy children other than 0 are skipped, so `test && node` is optional. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(child => child || child === 0));
  return node;
}

/** Return nodes for a text in which commands are set in `backticks`. */
export function textWithCommands(text) {
  return text.split("`").map((piece, index) => {
    const isCommand = index % 2 === 1;
    return isCommand ? element("kbd", {}, piece) : piece;
  });
}

/** Show a message at the top of the page. An empty text hides it. */
export function showToast(text) {
  const toast = byId("toast");
  toast.textContent = text;
  toast.hidden = !text;
}

/** Say above the page that the server is away. An empty text hides that. */
export function showOutage(text) {
  const outage = byId("outage");
  if (outage.dataset.text === text) return; // A screen reader would read it out again.
  outage.dataset.text = text;
  outage.replaceChildren(...textWithCommands(text));
  outage.hidden = !text;
}

/** Return the title and the line of facts that go under a clip. `extras` start that line. */
export function caption(clip, ...extras) {
  const byReviewer = clip.reviewer ? ` by ${clip.reviewer}` : "";
  const facts = [
    clip.status && clip.status + byReviewer,
    clip.channel,
    clip.query && element("span", {}, "found by “", element("bdi", {}, clip.query), "”"),
    clip.link && element("a", {href: clip.link, target: "_blank", rel: "noreferrer"}, "source ↗"),
  ];
  // <bdi> keeps right-to-left text from reordering its neighbours.
  const factNodes = facts.filter(Boolean).map(fact => element("bdi", {}, fact));
  return [
    element("h2", {dir: "auto"}, clip.title ?? "A second look"),
    element("div", {className: "facts"}, ...extras, ...factNodes),
  ];
}

/** Return what the benchmark run under review took a clip for. */
export function predictionText({prediction: [label, score]}) {
  return `Predicted: ${label} (${score.toFixed(2)})`;
}
