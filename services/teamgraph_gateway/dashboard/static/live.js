// Keeps the replies that a view shows up to date, for as long as the view is open and its tab is visible.

import { call } from "./api.js";

const WATCH_S = 5;
const BETWEEN_CHANGES_MS = 400;
const AFTER_FAILURE_MS = 2000;
const WHILE_PRESSED_MS = 50;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The latest reply of one call. It emits `change` only when the reply or the error differs. */
class Source extends EventTarget {
  value;
  error;
  #load;
  #lastJson;
  #queue = Promise.resolve();

  constructor(load, inLog) {
    super();
    this.#load = load;
    this.inLog = inLog;
  }

  /** Loads run one at a time, so that an older reply never replaces a newer one. */
  refresh() {
    return (this.#queue = this.#queue.then(() => this.#read()));
  }

  async #read() {
    try {
      [this.value, this.error] = [await this.#load(), undefined];
    } catch (error) {
      this.error = error;
    }
    const json = JSON.stringify([this.value, this.error?.message]);
    if (json === this.#lastJson) return;
    this.#lastJson = json;
    // A button that is drawn again while it is held down never gets its click.
    while (document.querySelector("button:active, a:active")) await sleep(WHILE_PRESSED_MS);
    this.dispatchEvent(new Event("change"));
  }
}

export class Live {
  #sources = new Set();
  #stop = new AbortController();

  constructor(project = "") {
    this.project = project;
  }

  get signal() {
    return this.#stop.signal;
  }

  stop() {
    this.#stop.abort();
  }

  read(operation, args = {}, project = this.project) {
    return call(operation, args, { project, signal: this.signal });
  }

  /** Leaving the view does not cut a write short. */
  async write(operation, args, key) {
    const reply = await call(operation, args, { project: this.project, key });
    this.#refresh();
    return reply;
  }

  /** Starts following a call. An `inLog` reply changes only with the project's log. `until` stops it early. */
  source(operation, args = {}, { inLog = false, until, project } = {}) {
    const source = new Source(() => this.read(operation, args, project), inLog);
    this.#sources.add(source);
    until?.addEventListener("abort", () => this.#sources.delete(source));
    source.refresh();
    return source;
  }

  async poll(intervalMs) {
    while (await this.#pause(intervalMs)) await this.#refresh();
  }

  /** Reloads every source when the project's log advances, and those outside the log every few seconds. */
  async watch() {
    let position;
    for (let pauseMs = 0; await this.#pause(pauseMs);) {
      const reply = await this.read("project_watch", { after: position, timeout_s: WATCH_S }).catch(() => ({}));
      const isAnswered = reply.position !== undefined;
      const isQuiet = isAnswered && reply.position === position;
      position = reply.position;
      pauseMs = isAnswered ? BETWEEN_CHANGES_MS : AFTER_FAILURE_MS;
      await this.#refresh((source) => !isQuiet || !source.inLog || source.error);
    }
  }

  async #refresh(isDue = () => true) {
    if (!this.signal.aborted) await Promise.all([...this.#sources].filter(isDue).map((source) => source.refresh()));
  }

  /** Returns whether to go on. It waits while the tab is hidden, since browsers allow six connections to a host. */
  async #pause(ms) {
    await sleep(ms);
    if (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    }
    return !this.signal.aborted;
  }
}
