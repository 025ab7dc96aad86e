// A chart of the model's score for one class along a clip, as wide as the filmstrip above it.

import {element} from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";

const percent = score => `${Math.round(100 * score)}%`;

function svgElement(tag, attributes, ...children) {
  const node = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** Return the nodes of a chart. Each of `scores` is of the middle of an equal stretch of time. */
export function scoreChart(label, scores) {
  const width = scores.length;
  const points = [
    [0, 1 - scores[0]],
    ...scores.map((score, index) => [index + 0.5, 1 - score]),
    [width, 1 - scores.at(-1)],
  ].join(" ");
  const curve = svgElement(
    "svg",
    {viewBox: `0 0 ${width} 1`, preserveAspectRatio: "none"},
    svgElement("polygon", {points: `0,1 ${points} ${width},1`}),
    svgElement("polyline", {points}),
  );
  const figures = scores.map(score => element("span", {}, percent(score)));
  return [
    element("div", {className: "curve"}, curve, ...figures),
    element("small", {}, "The model’s score for ", element("b", {dir: "auto"}, label)),
  ];
}
