// The gateway's operations, and the session under which they are called.

const PROOF_KEY = "teamgraph.proof";
const PROOF_HEADER = "X-Teamgraph-Proof";
const TIMEOUT_MS = 70_000;

/** Emits `reached`, `lost` and `signed-out`. */
export const connection = new EventTarget();

class ApiError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const hasSession = () => localStorage.getItem(PROOF_KEY) !== null;

export async function signIn(credential) {
  localStorage.setItem(PROOF_KEY, (await post("dashboard/sign-in", credential)).proof);
}

export async function signOut() {
  await post("dashboard/sign-out", {}, proofHeader());
  endSession("");
}

export async function call(operation, args = {}, { project = "", key = "", signal } = {}) {
  const headers = { ...proofHeader(), "X-Teamgraph-Project": encodeURIComponent(project), "Idempotency-Key": key };
  try {
    return await post(`v1/${operation}`, args, headers, signal);
  } catch (error) {
    // Another tab may have signed in anew while this call was under way.
    const isCurrent = headers[PROOF_HEADER] === proofHeader()[PROOF_HEADER];
    if (error.code === "unauthenticated" && isCurrent) endSession("Your session has ended.");
    throw error;
  }
}

const proofHeader = () => ({ [PROOF_HEADER]: localStorage.getItem(PROOF_KEY) ?? "" });

function endSession(reason) {
  localStorage.removeItem(PROOF_KEY);
  connection.dispatchEvent(new CustomEvent("signed-out", { detail: reason }));
}

async function post(path, body, headers = {}, signal = undefined) {
  let response, reply;
  try {
    response = await fetch(path, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...headers },
      body: JSON.stringify(body),
      signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), signal].filter(Boolean)),
    });
    reply = await response.json();
  } catch {
    if (!signal?.aborted) connection.dispatchEvent(new Event("lost"));
    throw new ApiError("unreachable", "Teamgraph does not answer. If it is local, run `teamgraph up --detach`.");
  }
  connection.dispatchEvent(new Event("reached"));
  if (!response.ok) throw new ApiError(reply.error?.code, reply.error?.message ?? `HTTP ${response.status}`);
  return reply;
}
