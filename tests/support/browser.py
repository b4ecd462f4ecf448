"""The system's Chromium, and a page of the dashboard in it."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.neo4j import skip_unless_in_ci

PATIENCE_MS = 60_000


@contextmanager
def chromium():
    if not (program := shutil.which("chromium")):
        skip_unless_in_ci("The dashboard is tested in Chromium, and `chromium` is not on the PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@contextmanager
def blank_page(browser, **options):
    """In a profile of its own. An uncaught error or a breach of the content security policy fails the test."""
    with browser.new_context(**{"viewport": {"width": 1440, "height": 1000}, **options}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error.stack or error.message))
        # Chromium also logs each refused call, which the page handles.
        page.on(
            "console", lambda it: it.type == "error" and "Failed to load" not in it.text and problems.append(it.text)
        )
        try:
            yield page
        finally:
            assert not problems, problems


def sign_in(page, person):
    page.goto(person.client.url + person.dashboard_link()["path"])
    expect(page.get_by_role("navigation")).to_be_visible()


def card(page, name):
    return page.get_by_role("region", name=name, exact=True)


def go_to(page, view):
    page.get_by_role("link", name=view, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(view)
    await_loaded(page)


def await_loaded(page):
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
