// Finds the items that wait for the signed-in person.

// Their requests stand for a run, a debate or a task, which is listed itself.
const BROKER_SENDERS = new Set(["teamgraph:workflow", "teamgraph:debate", "teamgraph:board"]);

/** The broker drops the deadline once the judge has let it pass. */
export const isVerdictOverdue = (debate) => debate.phase === "judging" && !debate.deadline;

/** Takes the replies of `team_status`, `message_status`, `run_list`, `debate_list` and `board_list`. */
export function pendingFor(name, { agents }, { messages }, { runs }, { debates }, { tasks }) {
  const isAsked = (work) => work.waiting_for?.includes(name);
  const isReady = (task) => !task.waiting_on && !["done", "cancelled"].includes(task.status);
  const byKind = {
    run: runs.filter((run) => run.status === "blocked" || isAsked(run) || (run.ready_to_land && !run.pull_request)),
    agent: agents.filter((agent) => agent.status === "blocked"),
    request: messages.filter((message) => message.to === name && !BROKER_SENDERS.has(message.sender)),
    debate: debates.filter((debate) => isAsked(debate) || isVerdictOverdue(debate)),
    task: tasks.filter((task) => task.assignee === name && isReady(task)),
  };
  return Object.entries(byKind).flatMap(([kind, items]) => items.map((item) => ({ kind, item })));
}

function whyRunWaits(run) {
  if (run.ready_to_land) return `Run ${run.id} is ready to land`;
  return run.status === "blocked" ? `Run ${run.id} is blocked` : `Your step: ${run.step}`;
}

export const SUMMARIES = {
  run: (run) => ["run", run.title, whyRunWaits(run)],
  agent: (agent) => ["pause", `${agent.name} needs a person`, agent.doing ?? "Look at its terminal"],
  request: (message) => ["message", message.text, `${message.sender} asks`],
  debate: (debate) => ["debate", debate.topic, `A verdict is due from ${debate.judge}`],
  task: (task) => ["task", task.title, `Task ${task.id} is yours`],
};
