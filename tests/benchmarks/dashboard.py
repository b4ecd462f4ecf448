"""Times the dashboard in Chromium, over a large board and much code: `python -m tests.benchmarks.dashboard`."""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.speed.corpus import Corpus, static_model
from tests.benchmarks.speed.sheet import p50, timed
from tests.support.browser import blank_page, chromium, sign_in
from tests.support.deployment import Deployment
from tests.support.indexing import index
from tests.support.scratch import scratch_folder

_ROUNDS = 7
# Playwright's own waits look again at growing intervals, which would be measured in place of the page.
_MS_UNTIL = """async () => {
    const started = performance.now();
    ACT;
    while (!(DONE)) await new Promise(requestAnimationFrame);
    return performance.now() - started;
}"""
_IS_LOADED = "!document.querySelector('[aria-busy=true]')"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument("--tasks", type=int, default=1000)
    options, corpus = parser.parse_args(), Corpus()
    with scratch_folder() as folder:
        settings = {"TEAMGRAPH_EMBEDDER": str(static_model(folder / "model"))}
        with Deployment(folder, settings=settings, together=True) as deployment:
            project = deployment.project()
            corpus.fill(project.root, options.chunks)
            index(project, vectors=True)
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(lambda number: project.owner.task_add(title=f"Chore {number}"), range(options.tasks)))
            chunks = max(each["figures"].get("index_entries", 0) for each in project.owner.status()["services"])
            print(f"{chunks:,} chunks, {options.tasks:,} tasks, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
            with chromium() as browser, blank_page(browser) as page:
                sign_in(page, project.owner)
                rounds = [dict(_round(page, project, query)) for query in corpus.passages(_ROUNDS, seed=3)]
    print("\n| Until it shows | Median | Slowest |\n|---|---|---|")
    for work in rounds[0]:
        samples = [each[work] for each in rounds]
        print(f"| {work} | {p50(samples):.0f} ms | {max(samples):.0f} ms |")


def _round(page, project, query):
    def ms(act, is_done):
        return page.evaluate(_MS_UNTIL.replace("ACT", act).replace("DONE", is_done))

    def view_ms(name):
        link = f"[...document.querySelectorAll('nav a')].find((it) => it.textContent.startsWith('{name}'))"
        return ms(f"{link}.click()", f"document.title.startsWith('{name}') && {_IS_LOADED}")

    for name in ("All projects", "Knowledge", "Health", "Team"):
        yield name, view_ms(name)

    page.get_by_label("Filter tasks").fill(title := f"Fresh {os.urandom(4).hex()}")
    added_ms = timed(project.owner.task_add, title=title)
    yield "A task that someone adds", added_ms + ms("", "document.querySelector('.task')")

    yield "Memory", view_ms("Memory")
    page.get_by_label("Search memory").fill(query)
    yield "Search", ms("document.querySelector('.search').requestSubmit()", "document.querySelector('.hit')")
    yield (
        "The graph around a hit",
        ms("document.querySelectorAll('.hit .title')[1].click()", "document.querySelector('.node')"),
    )
    last = "document.querySelector('.node:last-child')"
    expand = f"const node = {last}; node.dispatchEvent(new KeyboardEvent('keydown', {{ key: 'Enter' }}))"
    yield "A node's neighbours", ms(expand, "node.matches('.chosen')")


if __name__ == "__main__":
    main()
