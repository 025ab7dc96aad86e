// Talk to the review server. review/messages.py describes the JSON.

import {showOutage} from "./dom.js";

const HTTP_FORBIDDEN = 403;
const HTTP_CONFLICT = 409;
const HTTP_SERVER_ERROR = 500;
const RETRY_MS = 500;
const MAX_SERVER_ERRORS = 2; // A server that is being stopped gives one, and may still save.

const NO_ANSWER =
  "The server does not answer. If it has stopped, run `vidi review` again and open the address " +
  "that it prints.";
const RESTARTED =
  "`vidi review` has been started again, with a new address. Open the one that it printed.";
const ALL_SAVED = "Every decision so far is saved.";
// One decision may be on its way, and the one on the next clip may be waiting for it.
const UNCONFIRMED =
  "Your last one or two decisions may not be saved, but all earlier ones are. " +
  "A clip whose verdict is missing will be offered again.";

let isDecisionUnconfirmed = false;

/** An error for a decision on a clip or pair that has been changed elsewhere. */
export class StaleError extends Error {}

/** Post JSON to the server and return its answer, or throw an error with its message. */
export async function post(path, body = {}) {
  const {status, ok, text} = await postUntilAnswered(path, body);
  if (status >= HTTP_SERVER_ERROR) {
    throw new Error("The server failed, and its terminal says why. This is what is stored now.");
  }
  const answer = JSON.parse(text);
  if (status === HTTP_CONFLICT) throw new StaleError(answer.detail);
  if (!ok) throw new Error(answer.detail);
  return answer;
}

/** Like `post`, for a request that changes the corpus. Only one may be under way at a time. */
export async function postDecision(path, body) {
  isDecisionUnconfirmed = true;
  try {
    return await post(path, body);
  } finally {
    isDecisionUnconfirmed = false;
  }
}

/** Repeat a request for as long as the server is away. It stores a repeated decision only once. */
async function postUntilAnswered(path, body) {
  let serverErrors = 0;
  for (;;) {
    const reply = await postOnce(path, body).catch(() => null);
    if (!reply || reply.status === HTTP_FORBIDDEN) {
      const cause = reply ? RESTARTED : NO_ANSWER;
      showOutage(`${cause} ${isDecisionUnconfirmed ? UNCONFIRMED : ALL_SAVED}`);
    } else if (reply.status < HTTP_SERVER_ERROR || ++serverErrors > MAX_SERVER_ERRORS) {
      showOutage("");
      return reply;
    }
    await new Promise(resolve => setTimeout(resolve, RETRY_MS));
  }
}

async function postOnce(path, body) {
  const response = await fetch(path, {
    method: "POST",
    headers: {"Content-Type": "application/json"},
    body: JSON.stringify(body),
    keepalive: true, // A decision arrives even if the tab is closed at once.
  });
  return {status: response.status, ok: response.ok, text: await response.text()};
}
