// Keeps the replies that a view shows up to date, for as long as the view is open and its tab is visible.

import { call } from "./api.js";

const WATCH_S = 5;
const BETWEEN_CHANGES_MS = 400;
const AFTER_FAILURE_MS = 2000;
const WHILE_PRESSED_MS = 50;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The latest reply of one call. It announces `change` only when the reply or the error differs. */
class Source extends EventTarget {
  value;
  error;
  #load;
  #seen;
  #queue = Promise.resolve();

  constructor(load, logged) {
    super();
    this.#load = load;
    this.logged = logged;
  }

  /** One at a time, so that an older reply never replaces a newer one. */
  refresh() {
    return (this.#queue = this.#queue.then(() => this.#read()));
  }

  async #read() {
    try {
      [this.value, this.error] = [await this.#load(), undefined];
    } catch (error) {
      this.error = error;
    }
    const seen = JSON.stringify([this.value, this.error?.message]);
    if (seen === this.#seen) return;
    this.#seen = seen;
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

  /** A `logged` reply changes only with the project's log. With `until`, it is dropped before the view closes. */
  source(operation, args = {}, { logged = false, until, project } = {}) {
    const source = new Source(() => this.read(operation, args, project), logged);
    this.#sources.add(source);
    until?.addEventListener("abort", () => this.#sources.delete(source));
    source.refresh();
    return source;
  }

  async poll(everyMs) {
    while (await this.#rest(everyMs)) await this.#refresh();
  }

  /** Everything is read again when the project's log moves, and what is not in the log every few seconds. */
  async watch() {
    let position;
    for (let restMs = 0; await this.#rest(restMs);) {
      const reply = await this.read("project_watch", { after: position, timeout_s: WATCH_S }).catch(() => ({}));
      const isAnswered = reply.position !== undefined;
      const isQuiet = isAnswered && reply.position === position;
      position = reply.position;
      restMs = isAnswered ? BETWEEN_CHANGES_MS : AFTER_FAILURE_MS;
      await this.#refresh((source) => !isQuiet || !source.logged || source.error);
    }
  }

  async #refresh(isDue = () => true) {
    if (!this.signal.aborted) await Promise.all([...this.#sources].filter(isDue).map((source) => source.refresh()));
  }

  /** Whether to go on. Browsers allow six connections to a host, so hidden tabs must not hold any. */
  async #rest(ms) {
    await sleep(ms);
    if (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    }
    return !this.signal.aborted;
  }
}
