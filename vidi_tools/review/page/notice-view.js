// The views that hold only a message, such as the one at the end of a queue.

import {element, textWithCommands} from "./dom.js";

const FINISHED = {
  title: "That was the last one",
  hint: "All is saved. Commit annotations/ to share it.",
};
const EMPTY_BY_QUEUE = {
  proposals: {title: "No proposals", hint: "`vidi fetch --lang tr` searches for clips to propose."},
  audits: {
    title: "No labels in doubt",
    hint: "`vidi suggest` looks for accepted clips whose labels seem wrong.",
  },
  pairs: {title: "No pairs to judge", hint: "`vidi dedup` finds copies."},
  mistakes: {
    title: "No mistakes",
    hint: "These are the test clips whose labels lack the class that the run predicted.",
  },
  disputes: {
    title: "No disputes",
    hint: "`vidi review --second` has someone else judge clips again, blind.",
  },
  all: {title: "No clips here", hint: "`vidi import` and `vidi fetch` bring some."},
  second: {
    title: "Nothing to look at again",
    hint: "A second pass shows the clips that others have judged.",
  },
};

export function noticeView(title, ...lines) {
  const paragraphs = lines.map(line => element("p", {}, ...textWithCommands(line)));
  return {layout: "empty", nodes: [element("h1", {}, title), ...paragraphs], shortcuts: []};
}

/** Return the view for a queue that is finished, or that was empty from the start. */
export function endOfQueueView(queueName, queue) {
  const {title, hint} = queue.items.length ? FINISHED : EMPTY_BY_QUEUE[queueName];
  const unfetched = queue.unfetched ? `${queue.unfetched} more wait for \`vidi fetch\`.` : "";
  return noticeView(title, hint, unfetched, queue.note);
}
