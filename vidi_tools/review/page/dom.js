// What the views share. Text only ever becomes text nodes, so no title can become markup.

export function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(child => child || child === 0));
  return node;
}

// Text in which `this` is a command.
export const withCode = text => text.split("`").map((part, number) => (number % 2 ? el("kbd", {}, part) : part));

export async function post(path, body = {}) {
  const request = {method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify(body)};
  const response = await fetch(path, request).catch(() => {
    throw new Error("Nothing was saved: the server has stopped. Run `vidi review` again.");
  });
  const answer = await response.json().catch(() => ({detail: response.statusText}));
  if (!response.ok) throw Object.assign(new Error(answer.detail), {isStale: response.status === 409});
  return answer;
}

// A clip's player, which starts loading at once, so that it can be made before it is shown.
export function screenFor(clip) {
  if (!clip.media) {
    const text = clip.failure ? `This span cannot be had: ${clip.failure}.` : "Fetching the new span…";
    return el("p", {className: "screen"}, text);
  }
  const properties = {className: "screen", src: `media/${clip.media}`};
  if (clip.start === null) return el("img", {...properties, alt: ""});
  return el("video", {...properties, muted: true, loop: true, playsInline: true, preload: "auto"});
}

export const play = screen => screen.play?.().catch(() => {});

export function caption(clip, ...more) {
  const facts = [
    clip.status && `${clip.status}${clip.reviewer ? ` by ${clip.reviewer}` : ""}`,
    clip.channel,
    clip.query && el("span", {}, "found by “", el("bdi", {}, clip.query), "”"),
    clip.link && el("a", {href: clip.link, target: "_blank", rel: "noreferrer"}, "source ↗"),
  ];
  return [
    el("h2", {dir: "auto"}, clip.title ?? "A second look"),
    el("div", {className: "facts"}, ...more, ...facts.filter(Boolean).map(fact => el("bdi", {}, fact))),
  ];
}
