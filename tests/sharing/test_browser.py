"""The page in headless Chromium. Every test fails on a request, or on anything in the console."""

import shutil
from contextlib import contextmanager

import pytest

from sharing.runs import MARKUP, everywhere
from support import invoke, write_lines

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        no_hosts = "--host-resolver-rules=MAP * ~NOTFOUND"
        yield driver.chromium.launch(executable_path=CHROMIUM, args=[no_hosts])


@pytest.fixture
def visit(browser, tmp_path):
    @contextmanager
    def visit(address="", **options):
        file, heard = (tmp_path / "report.html").as_uri(), []
        with browser.new_context(**options) as context:
            page = context.new_page()
            page.on("request", lambda it: it.url.startswith(file) or heard.append(it.url))
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda it: heard.append(it))
            page.goto(file + address)
            yield page
        assert heard == []

    return visit


def address_of(page):
    return page.evaluate("location.hash")


def test_a_cell_opens_its_task_at_the_step_that_matters(run, export, visit):
    export(run)
    with visit() as page:
        cell = page.get_by_title("careful · Task 5:")
        cell.scroll_into_view_if_needed()
        cell.click()
        expect(page.locator("h1:visible")).to_have_text("Task 5 (Traps)")
        rollout = page.locator(".rollout[open]")
        expect(rollout.locator("summary").first).to_contain_text("tax 99, expected 100")
        expect(rollout.get_by_text('{"tax": 99}').last).to_be_in_viewport()

        result = rollout.locator("pre", has_text="rate 7%")
        expect(result).to_be_hidden()
        rollout.get_by_text("Assistant 8").click()
        expect(result).to_be_visible()
        pasted = address_of(page)

        rollout.get_by_role("link", name="R1").click()
        expect(page.get_by_text("Round to the cent.")).to_be_in_viewport()
        page.go_back()
        expect(result).to_be_visible()
        page.go_back()
        expect(cell).to_be_in_viewport()
        expect(cell).to_be_focused()
    with visit(pasted) as page:
        expect(page.locator(".rollout[open] pre", has_text="rate 7%")).to_be_in_viewport()
    with visit("#task-0000000000") as page:
        expect(page.get_by_text("is not in this file")).to_be_in_viewport()


def test_the_filter_narrows_figures_lists_and_the_heatmap(run, export, visit):
    invoke("label", "off-by-one", run, "-w", "task=5 is:failing")
    export(run)
    with visit() as page:
        failures, cells = (
            page.locator("#failures h3:visible").first,
            page.locator(".tiles a:visible"),
        )
        page.get_by_label("Filter by model").select_option("hasty")
        expect(failures).to_have_text("5 of 12 rollouts failing")
        page.get_by_label("Filter by category").select_option("Traps")
        expect(failures).to_have_text("4 of 4 rollouts failing")
        expect(page.locator("#comparison")).to_contain_text("Not narrowed by model or category.")
        page.get_by_role("link", name="Heatmap").click()
        expect(cells).to_have_count(2)
        page.get_by_role("link", name="off-by-one").click()
        expect(page.locator(".listed li:visible")).to_have_count(2)
        expect(page.get_by_text("2 rollouts under the filter (hasty and Traps).")).to_be_visible()
        pasted = address_of(page)
        for _ in range(3):
            page.go_back()
        expect(failures).to_have_text("5 of 12 rollouts failing")
    with visit(pasted) as page:
        expect(page.locator(".listed li:visible")).to_have_count(2)
        page.get_by_label("Filter by model").select_option("All models")
        expect(page.locator(".listed li:visible")).to_have_count(3)


def test_the_keyboard_is_enough_and_a_phone_wide_enough(run, export, visit):
    export(run)
    with visit("#heatmap", viewport={"width": 360, "height": 700}, color_scheme="dark") as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        for key in ("Tab", "ArrowRight", "ArrowDown", "Enter"):
            page.keyboard.press(key)
        expect(page.locator(".page .subtitle")).to_contain_text("hasty")
        expect(page.locator("h1:visible")).to_have_text("Task 2 (Sums)")
        for key in ("Shift+Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.locator(".rollout[open] pre", has_text="rate 8%")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_figures_and_task_pages_need_no_script(run, export, visit):
    export(run)
    with visit(java_script_enabled=False) as page:
        expect(page.get_by_text("7 of 24 rollouts failing")).to_be_visible()
        expect(page.locator(".page:visible")).to_have_count(0)
        page.get_by_title("hasty · Task 6:").click()
        expect(page.locator("h1:visible")).to_have_text("Task 6 (Traps)")


def test_markup_in_every_field_stays_text(tmp_path, export, visit):
    rows = [everywhere(MARKUP, n, model) for n in (1, 2, 3) for model in "ab"]
    run = write_lines(tmp_path / "results" / "<img src=y>.jsonl", rows)
    run.write_text(f"{run.read_text()}{MARKUP}\n")
    run.with_name("rules.md").write_text(f"# R1 {MARKUP}\n{MARKUP}")
    invoke("label", "<img>", run, "-w", "", "--note", MARKUP)
    export(run, "-w", '-model="<img src=z>"')
    with visit() as page:
        page.get_by_label("Filter by model").select_option(index=1)
        names = page.evaluate(
            "[...document.querySelectorAll('noscript')].map(it => it.dataset.page)"
        )
        for name in ["top", *names]:
            page.evaluate(
                "name => new Promise(done => { onhashchange = done; location.hash = name })", name
            )
            assert page.locator("img").count() == 0 and page.locator("script").count() == 1
            if name.startswith("task"):
                assert page.locator(".page").text_content().count(MARKUP) > 20
        assert page.evaluate("window.hit") is None and len(names) > 5
    with visit(java_script_enabled=False) as page:
        assert page.locator("img").count() == 0 and page.locator("script").count() == 1


def test_the_policy_forbids_loading(run, export, visit):
    export(run)
    with visit() as page:
        policy = page.locator("meta[http-equiv]").get_attribute("content")
    assert policy.startswith("default-src 'none';") and "unsafe" not in policy
