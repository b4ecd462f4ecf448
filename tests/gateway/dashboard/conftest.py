import pytest

from tests.support.browser import blank_page, chromium


# While Playwright's event loop runs, no deployment can start. So it lasts a module, which names its deployments first.
@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    with blank_page(browser) as blank:
        yield blank
