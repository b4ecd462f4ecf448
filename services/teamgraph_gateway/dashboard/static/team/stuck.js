// What cannot go on without the person.

// Their requests stand for a run, a debate or a task, which is listed itself.
const COORDINATORS = new Set(["teamgraph:workflow", "teamgraph:debate", "teamgraph:board"]);

/** The broker drops the deadline once the judge has let it pass. */
export const lacksJudge = (debate) => debate.phase === "judging" && !debate.deadline;

/** Takes the replies of `team_status`, `message_status`, `run_list`, `debate_list` and `board_list`. */
export function stuckOn(name, { agents }, { messages }, { runs }, { debates }, { tasks }) {
  const isAsked = (work) => work.waiting_for?.includes(name);
  const isReady = (task) => !task.waiting_on && !["done", "cancelled"].includes(task.status);
  const of = (kind, items) => items.map((item) => ({ kind, item }));
  return [
    ...of(
      "run",
      runs.filter((run) => run.status === "blocked" || isAsked(run)),
    ),
    ...of(
      "agent",
      agents.filter((agent) => agent.status === "blocked"),
    ),
    ...of(
      "request",
      messages.filter((message) => message.to === name && !COORDINATORS.has(message.sender)),
    ),
    ...of(
      "debate",
      debates.filter((debate) => isAsked(debate) || lacksJudge(debate)),
    ),
    ...of(
      "task",
      tasks.filter((task) => task.assignee === name && isReady(task)),
    ),
  ];
}

export const SUMMARIES = {
  run: (run) => ["run", run.title, run.status === "blocked" ? `Run ${run.id} is blocked` : `Your step: ${run.step}`],
  agent: (agent) => ["pause", `${agent.name} needs a person`, agent.doing ?? "Look at its terminal"],
  request: (message) => ["message", message.text, `${message.sender} asks`],
  debate: (debate) => ["debate", debate.topic, `A verdict is due from ${debate.judge}`],
  task: (task) => ["task", task.title, `Task ${task.id} is yours`],
};
