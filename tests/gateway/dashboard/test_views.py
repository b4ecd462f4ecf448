"""Every view, in a browser, over what `teamgraph demo` left and with markup in every text that follows."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from teamgraph_core.indexing.history import sync_history
from teamgraph_core.indexing.sync import sync
from tests.gateway.dashboard.scene import PATIENT, Scene
from tests.support.browser import await_loaded, blank_page, card, go_to, sign_in
from tests.support.deployment import Deployment
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("scene")

MARKUP = """ <img src=x onerror=alert(1)><b>"'&amp;"""
VIEWS = ("Team", "Knowledge", "Memory", "Health", "All projects")


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    # Knowledge spans a deployment, so the demo's rules would reach other modules' tests on the shared one.
    with Deployment(tmp_path_factory.mktemp("demo"), together=True, settings=PATIENT) as deployment:
        yield Scene(deployment, MARKUP).play()


@pytest.fixture(scope="module")
def signed_in(scene, browser):
    with blank_page(browser) as page:
        sign_in(page, scene.owner)
        yield page, page.url, page.viewport_size


@pytest.fixture
def page(signed_in, scene):
    """The Team view, freshly loaded. The tests share a tab, because opening one takes as long as most of them."""
    page, address, viewport = signed_in
    scene.show_life()
    page.set_viewport_size(viewport)
    page.evaluate("address => history.replaceState(null, '', address)", address)
    page.reload()
    expect(page.get_by_role("navigation")).to_be_visible()
    return page


def shows(where, *texts):
    """The texts are there as written, and no element has come of any markup."""
    for text in texts:
        expect(where).to_contain_text(text)
    assert where.page.locator("b, img:not(.brand img), [onerror]").count() == 0


def click(where, name):
    where.get_by_role("button", name=name).first.click()


def opened(where, name):
    """Click, and return the dialog that opens."""
    where.page.keyboard.press("Escape")
    expect(where.page.locator("dialog")).to_have_count(0)
    click(where, name)
    return where.page.get_by_role("dialog")


def test_team_shows_who_does_what_and_what_waits(page):
    shows(card(page, "Agents"), f"Planning gift cards{MARKUP}", "Busy", "Idle")
    shows(card(page, "Waiting on you"), f"Should gift cards expire?{MARKUP}")
    shows(card(page, "Reservations"), f"src/gift_cards/**{MARKUP}", f"Gift cards{MARKUP}")
    shows(card(page, "Held up"), f"Explain gift cards in the price guide{MARKUP}")
    shows(opened(card(page, "In progress"), "Redeem"), f"In part, too.{MARKUP}", f"The balance is in cents.{MARKUP}")

    runs = card(page, "Workflow runs").get_by_role("article")
    expect(runs.filter(has_text="Percentage discounts").locator("li.done")).to_have_count(10)
    expect(runs.filter(has_text="Refund a discounted order").get_by_title("sent back 3 times")).to_be_visible()
    expect(runs.filter(has_text=f"Gift cards{MARKUP}").locator("[aria-current]")).to_contain_text("implementation")

    shows(
        opened(card(page, "Debates"), "How is a discount rounded?"),
        "Round half up in integers",
        "rev disagrees with dev",
    )
    shows(opened(card(page, "Debates"), "Do gift cards count"), f"Before it, as vouchers do.{MARKUP}")
    page.keyboard.press("Escape")
    page.get_by_label("Which messages").select_option("By teammates")
    shows(opened(card(page, "Messages"), "Can a card pay"), f"Yes. The rest stays on the card.{MARKUP}")

    page.keyboard.press("Escape")
    go_to(page, "All projects")
    shows(card(page, "demo-shop"), f"Should gift cards expire?{MARKUP}", "6/6")


def test_a_person_sends_a_message_and_answers_a_request(page, scene):
    val = scene.agents["val"]
    dialog = opened(card(page, "Agents"), "val")
    dialog.get_by_label("Message").fill(f"Is it green?{MARKUP}")
    click(dialog, "Send")
    expect(page.get_by_role("status")).to_contain_text("val")
    sent = val.message_status()["messages"][-1]
    assert (sent["sender"], sent["text"]) == ("@owner", f"Is it green?{MARKUP}")

    asked = val.message_send(to="@owner", text=f"May I skip the slow tests?{MARKUP}")["id"]
    dialog = opened(card(page, "Waiting on you"), "May I skip")
    dialog.get_by_label("Your answer").fill(f"No.{MARKUP}")
    click(dialog, "Answer")
    shows(dialog, "Answered", f"No.{MARKUP}")
    assert val.message_status(id=asked)["messages"][0]["state"] == "answered"
    expect(card(page, "Waiting on you")).not_to_contain_text("May I skip")


def test_a_person_adds_and_assigns_a_task_with_the_keyboard(page, scene):
    await_loaded(page)
    page.keyboard.press("t")
    page.keyboard.type("Print the balance")
    page.get_by_label("Detail").fill(MARKUP)
    page.keyboard.press("Control+Enter")
    task = card(page, "To do").get_by_role("button", name="Print the balance")
    expect(page.locator("dialog")).to_have_count(0)
    task.press("Enter")
    click(page.get_by_role("dialog"), "Save")
    expect(page.get_by_role("alert")).to_have_text("Choose a change, or write a note.")
    page.get_by_label("Assign to").select_option("doc")
    page.get_by_label("Note").fill(f"Yours.{MARKUP}")
    page.keyboard.press("Control+Enter")
    shows(page.get_by_role("dialog"), "assignee to doc", f"Yours.{MARKUP}")
    expect(task).to_contain_text("doc")
    assert {each["title"]: each.get("assignee") for each in scene.owner.board_list()["tasks"]}[
        "Print the balance"
    ] == "doc"

    page.keyboard.press("Escape")
    expect(task).to_be_focused()
    page.keyboard.press("2")
    expect(page).to_have_title("Knowledge · Teamgraph")


def test_a_person_unblocks_a_run_and_stands_in_for_a_silent_judge(page, scene):
    dialog = opened(card(page, "Waiting on you"), "Refund a discounted order")
    shows(dialog, f"Who pays for the half cent?{MARKUP}")
    dialog.get_by_label("What should they do differently?").fill(f"The shop does.{MARKUP}")
    click(dialog, "Unblock")
    shows(dialog, "Running", f"The shop does.{MARKUP}")
    assert scene.owner.workflow(id=2)["runs"][0]["waiting_for"] == ["dev"]

    opening = {"text": "Paper or mail?", "participants": ["dev", "rev"], "rounds": 1, "minutes": 0.001}
    scene.agents["neo"].debate(action="open", **opening)
    dialog = opened(card(page, "Waiting on you"), "Paper or mail?")
    click(dialog, "Judge it myself")
    dialog.get_by_label("Your decision").fill(f"Mail.{MARKUP}")
    click(dialog, "Decide")
    shows(dialog, "Decided", f"Mail.{MARKUP}")


def test_an_update_arrives_without_disturbing_the_reader(page, scene):
    focused = card(page, "In progress").get_by_role("button", name="Redeem")
    focused.focus()
    scene.agents["neo"].task_add(title="Arrived live", priority="high")
    expect(card(page, "To do")).to_contain_text("Arrived live")
    expect(focused).to_be_focused()

    page.keyboard.press("m")
    page.keyboard.type("Half a thou")
    scene.agents["rev"].team_status(status="blocked", doing="May I run rm?")
    expect(card(page, "Waiting on you")).to_contain_text("rev needs a person")
    page.keyboard.type("ght")
    expect(page.get_by_role("textbox", name="Message")).to_have_value("Half a thought")


def test_a_click_holds_when_an_update_arrives_in_the_middle_of_it(page, scene):
    await_loaded(page)
    card(page, "In progress").get_by_role("button", name="Redeem").hover()
    page.mouse.down()
    with page.expect_response(lambda it: it.url.endswith("/board_list") and "In mid-click" in it.text()):
        scene.agents["neo"].task_add(title="In mid-click", priority="high")
    page.evaluate("new Promise(requestAnimationFrame)")
    page.mouse.up()
    expect(page.get_by_role("dialog")).to_contain_text("Redeem a gift card")
    expect(card(page, "To do")).to_contain_text("In mid-click")


def test_a_form_sent_again_after_a_lost_reply_repeats_nothing_and_drops_no_edit(page, scene):
    def lose_reply(route):
        route.fetch()
        route.abort()

    dialog = opened(page.get_by_role("main"), "Add a task")
    dialog.get_by_label("Title").fill("Order the cards")
    page.route("**/v1/task_add", lose_reply, times=2)
    for _ in range(2):
        with page.expect_event("requestfailed", lambda it: it.url.endswith("/task_add")):
            click(dialog, "Add")
        expect(dialog.get_by_role("alert")).to_contain_text("does not answer")
    dialog.get_by_label("Title").fill("Order the envelopes")
    click(dialog, "Add")
    expect(dialog).to_have_count(0)
    titles = [task["title"] for task in scene.owner.board_list()["tasks"] if task["title"].startswith("Order the")]
    assert sorted(titles) == ["Order the cards", "Order the envelopes"]


def test_six_agents_and_ten_steps_each_fit_one_line_on_a_laptop(page):
    page.set_viewport_size({"width": 1280, "height": 800})
    await_loaded(page)
    run = card(page, "Workflow runs").get_by_role("article").filter(has_text="Percentage discounts")
    for items in (card(page, "Agents").get_by_role("button"), run.get_by_role("listitem")):
        assert items.evaluate_all("all => new Set(all.map(it => it.offsetTop)).size") == 1


def test_knowledge_shows_what_recurs_and_traces_it_until_it_is_resolved(page):
    go_to(page, "Knowledge")
    recurring = page.get_by_role("group", name="Still recurring").locator("strong")
    before = int(recurring.inner_text())
    shows(card(page, "Rules").get_by_role("button").first, "4×", "never keeps money in a float", "CI gate")
    shows(card(page, "Product map"), f"Invoices{MARKUP}", f"sends totals to{MARKUP}", f"In cents{MARKUP}")
    expect(card(page, "Violations").get_by_role("listitem").last).to_have_accessible_name(re.compile("0 resolved"))
    shows(
        opened(card(page, "Rules"), "A receipt lists"),
        f"Support (scripted){MARKUP} said",
        f"Still not on the receipt.{MARKUP}",
    )

    dialog = opened(card(page, "Rules"), "never keeps money")
    shows(dialog, "An invoice was a cent off.", "must to ci-gate")
    shows(dialog.get_by_role("listitem").last, "Caught in CI", "src/cart.py:")
    dialog.get_by_label("Has it been put right?").fill(f"Integers now.{MARKUP}")
    click(dialog, "Mark as resolved")
    expect(recurring).to_have_text(str(before - 1))
    expect(card(page, "Violations").get_by_role("listitem").last).to_have_accessible_name(re.compile("3 resolved"))


def test_feedback_in_plain_words_becomes_a_rule_that_escalates(page):
    def give(words, *, rule=None, earlier=None):
        dialog = opened(page.get_by_role("main"), "Give feedback")
        dialog.get_by_label("What did you notice?").fill(words + MARKUP)
        dialog.get_by_label("Who says so?").fill(f"The founder{MARKUP}")
        if rule:
            dialog.get_by_label("What should always be true?").fill(rule)
        else:
            dialog.get_by_label("Has it been said before?").select_option(label=earlier)
        click(dialog, "Send feedback")
        return dialog

    go_to(page, "Knowledge")
    rule = card(page, "Rules").get_by_role("button", name="Buttons always have rounded corners")
    shows(give("Those corners are sharp.", rule="Buttons always have rounded corners"), "Thank you")
    shows(rule, "1×", "Should", f"The founder{MARKUP}")
    shows(give("Sharp again.", earlier="Buttons always have rounded corners"), "2 times")
    shows(rule, "2×", "Must", "Recurring")
    dialog = give("And again.", rule="Every button must have rounded corners")
    click(dialog, "Continue")
    shows(dialog, "3 times")
    shows(rule, "3×", "CI gate")


def test_a_rule_shows_its_checks_in_plain_words(page, scene):
    checks = [{"kind": "command", "forbid": "pip", "instead": MARKUP}, {"kind": "frozen", "paths": ["client"]}]
    id = scene.owner.rule_add(title="Tools are the team's own", level="ci-gate", checks=checks)["id"]
    go_to(page, "Knowledge")
    drawer = opened(card(page, "Rules"), "Tools are the team's own")
    shows(
        drawer, f"Agents may not run pip. They are told to use {MARKUP}.", "may not edit these files. Only in client."
    )
    scene.owner.rule_retire(id=id, reason="The test is over")


def test_proposals_are_confirmed_or_dropped(page, scene):
    go_to(page, "Knowledge")
    proposals = card(page, "Proposals")
    shows(proposals, f"as we found today.{MARKUP}")
    click(proposals.get_by_role("article", name="The card reader"), "Confirm")
    expect(proposals).not_to_contain_text("The card reader")
    click(proposals.get_by_role("article", name="Receipts are sent"), "Drop")
    expect(proposals).to_contain_text("Nothing to confirm")
    known = [each["title"] for each in scene.owner.knowledge_query(query="card reader, plain text receipts")["results"]]
    assert f"The card reader refuses a total of zero{MARKUP}" in known
    assert f"Receipts are sent as plain text{MARKUP}" not in known


def test_search_explains_its_hits_and_the_graph_grows_on_a_click(page):
    go_to(page, "Memory")
    shows(card(page, "Injected into prompts"), "val", f"Discounts round half up{MARKUP}")
    page.keyboard.press("/")
    page.keyboard.type("how are discounts rounded?\n")
    shows(card(page, "Results"), f"rounds once, on the total.{MARKUP}", f"assistant{MARKUP}")
    note = card(page, "Results").get_by_role("article").filter(has_text="Adding 50")
    expect(note.get_by_role("group", name="Why it ranked")).to_contain_text(re.compile(r"Words \d+%"))

    graph = card(page, "Graph")
    click(note, "Discounts round half up")
    shows(graph, f"rounds a discount half up.{MARKUP}", f"rounding{MARKUP}")
    expect(graph.get_by_role("button", name="total, function")).to_have_count(0)
    click(graph, "discounted, function")
    graph.get_by_role("button", name="total, function", exact=True).press("Enter")
    shows(graph, "def total(prices: list[int])")

    page.reload()
    shows(card(page, "Results"), "Adding 50")


def test_a_commit_is_found_by_its_kind_and_opened_in_the_graph(page, scene):
    root = scene.checkout.root
    (root / "CREDITS.md").write_text("Everyone\n")
    commit = ["commit", "--no-verify", "--author=Ann <ann@example.com>", "-m", f"Thank the translators{MARKUP} (#12)"]
    for arguments in (["add"], commit):
        subprocess.run(["git", *arguments, "CREDITS.md"], cwd=root, check=True, capture_output=True)
    sync(scene.owner.client, scene.checkout, ())
    sync_history(scene.owner.client, scene.checkout)

    go_to(page, "Memory")
    page.get_by_label("Search memory").fill("thank the translators")
    page.get_by_label("Kind").select_option("commit")
    hit = card(page, "Results").get_by_role("article").first
    shows(hit, f"Thank the translators{MARKUP}", "Commit", "Ann", "pull request #12", "CREDITS.md")
    expect(card(page, "Graph").get_by_role("button", name="CREDITS.md, file")).to_be_visible()


def test_the_graph_is_dragged_and_zoomed(page):
    go_to(page, "Memory")
    page.get_by_label("Search memory").fill("Adding 50 before dividing")
    page.keyboard.press("Enter")
    graph = card(page, "Graph")
    expect(graph.locator("dd time")).to_be_visible()
    dot = graph.get_by_role("button", name="discounted, function").locator("circle").last

    dot.hover()
    before = dot.bounding_box()
    page.mouse.down()
    page.mouse.move(before["x"] + before["width"] / 2 + 40, before["y"] + before["height"] / 2)
    page.mouse.up()
    assert dot.bounding_box()["x"] == pytest.approx(before["x"] + 40, abs=2)

    click(graph, "Zoom in")
    assert dot.bounding_box()["width"] == pytest.approx(1.3 * before["width"], abs=1)


def test_health_shows_services_dead_letters_and_the_last_cycle(page, scene):
    go_to(page, "Health")
    expect(page.get_by_role("group", name="Deployment")).to_contain_text("Ready")
    expect(card(page, "Services").get_by_text("Ready", exact=True)).to_have_count(6)
    shows(card(page, "Indexed code"), "main")

    click(card(page, "Maintenance"), "Run now")
    eventually(lambda: scene.owner.maintenance_report().get("cycle"))
    scene.fail_to_index()
    page.reload()
    shows(card(page, "Maintenance"), "finished", "Reindex")
    shows(card(page, "Dead letters"), f"monster{MARKUP}.py", "the limit is")
    expect(page.get_by_role("group", name="Dead letters").locator("strong")).to_have_text("1")


def test_every_view_fits_a_phone_and_follows_the_colour_scheme(page):
    def ground():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.set_viewport_size({"width": 375, "height": 700})
    for view in VIEWS:
        go_to(page, view)
        assert (view, page.evaluate("document.documentElement.scrollWidth")) == (view, 375)

    light = ground()
    page.emulate_media(color_scheme="dark")
    assert ground() != light
    click(page.get_by_role("complementary"), "Switch between light and dark")
    page.reload()
    await_loaded(page)
    assert ground() == light
