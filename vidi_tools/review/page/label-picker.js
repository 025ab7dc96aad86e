// The numbered list of labels beside a clip, and the box that searches all classes.

import {element} from "./dom.js";

const NEGATIVE = "none";
const MAX_SEARCH_RESULTS = 9; // one for each of the keys 1 to 9
const ALIAS_PENALTY = 0.5; // A name goes before an alias that fits as well.

/** Return text without case or accents, so that "sağanak" is found by typing "saganak". */
function foldForSearch(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("ı", "i").toLowerCase();
}

/** Return how well a name fits the typed text, from 0 (best) to Infinity (not at all). */
function matchRank(name, typed) {
  const words = ` ${name.replace(/[^\p{L}\p{N}]+/gu, " ")} `;
  const fits = [
    name === typed,
    words.includes(` ${typed} `), // "fire" in "on fire"
    name.startsWith(typed),
    words.includes(` ${typed}`), // "rain" in "heavy rainfall"
    name.includes(typed), // "storm" in "hailstorm", but also "rain" in "train"
  ];
  return fits.includes(true) ? fits.indexOf(true) : Infinity;
}

/** The labels that are chosen for one clip. Show `searchBox` and `list` to let them be changed. */
export class LabelPicker {
  searchBox = element("input", {placeholder: "Type to find any class"});
  list = element("div", {className: "choices"});
  onChange = () => {}; // is called when a label has been toggled
  #info;
  #scores;
  #chosen;
  #preset; // what was chosen at first
  #offered; // what is listed while the search box is empty

  /** `info` is the session's, and `secondVerdicts` are those on this clip. */
  constructor(info, clip, secondVerdicts) {
    this.#info = info;
    this.#scores = new Map(clip.suggestions);
    const suggested = [...this.#scores.keys()];
    // A second pass must not be led, so nothing is chosen for it.
    const bestSuggestion = info.second ? [] : suggested.slice(0, 1);
    this.#chosen = new Set(clip.labels.length ? clip.labels : bestSuggestion);
    this.#preset = new Set(this.#chosen);
    const secondLabels = secondVerdicts.flatMap(verdict => verdict.labels);
    this.#offered = new Set([...suggested, ...this.#chosen, ...secondLabels]);
    this.searchBox.oninput = () => this.#draw();
    this.#draw();
  }

  get labels() {
    return [...this.#chosen];
  }

  get isSearching() {
    return this.searchBox.value !== "";
  }

  clearSearch() {
    this.searchBox.value = "";
    this.#draw();
  }

  /** Toggle the label that is listed with this number, counting from 1, if there is one. */
  toggleNumber(number) {
    const label = this.#listedLabels()[number - 1];
    if (label) this.#toggle(label);
  }

  #toggle(label) {
    if (this.#chosen.has(label)) {
      this.#chosen.delete(label);
    } else {
      // A clip is either a negative or shows incidents.
      if (label === NEGATIVE) this.#chosen.clear();
      else this.#chosen.delete(NEGATIVE);
      this.#chosen.add(label);
    }
    this.#offered.add(label);
    this.searchBox.blur();
    this.clearSearch();
    this.onChange();
  }

  #listedLabels() {
    return this.isSearching ? this.#search().slice(0, MAX_SEARCH_RESULTS) : [...this.#offered];
  }

  /** Return the classes whose name or aliases hold the typed text, the best fit first. */
  #search() {
    const typed = foldForSearch(this.searchBox.value.trim());
    const matches = Object.keys(this.#info.classes).map(label => {
      const nameRank = matchRank(foldForSearch(label), typed);
      const aliases = (this.#info.aliases[label] ?? []).map(foldForSearch);
      const aliasRanks = aliases.map(alias => matchRank(alias, typed) + ALIAS_PENALTY);
      return {label, rank: Math.min(nameRank, ...aliasRanks)};
    });
    return matches
      .filter(match => match.rank < Infinity)
      .sort((first, second) => first.rank - second.rank)
      .map(match => match.label);
  }

  #draw() {
    const buttons = this.#listedLabels().map((label, index) => this.#button(label, index + 1));
    this.list.replaceChildren(...buttons);
  }

  #button(label, number) {
    const score = this.#scores.has(label) ? `${Math.round(100 * this.#scores.get(label))}%` : "";
    const className = this.#preset.has(label) ? "choice preset" : "choice";
    const onclick = () => this.#toggle(label);
    return element(
      "button",
      {className, ariaPressed: this.#chosen.has(label), onclick},
      element("kbd", {}, number),
      element("b", {dir: "auto"}, label),
      element("span", {}, score),
      element("small", {}, this.#info.classes[label]),
    );
  }
}
