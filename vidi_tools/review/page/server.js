// Talk to the review server. review/messages.py describes the JSON.

const HTTP_CONFLICT = 409;

/** An error for a decision on a clip or pair that has been changed elsewhere. */
export class StaleError extends Error {}

/** Post JSON to the server and return its answer, or throw an error with its message. */
export async function post(path, body = {}) {
  let response;
  try {
    response = await fetch(path, {
      method: "POST",
      headers: {"Content-Type": "application/json"},
      body: JSON.stringify(body),
    });
  } catch {
    throw new Error("Nothing was saved: the server has stopped. Run `vidi review` again.");
  }
  const answer = await response.json().catch(() => ({detail: response.statusText}));
  if (response.status === HTTP_CONFLICT) throw new StaleError(answer.detail);
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

/** Return the seconds that one frame of a clip lasts. */
export async function fetchFrameSeconds(clip) {
  const response = await fetch(`frame/${clip.media}`);
  return response.json();
}
