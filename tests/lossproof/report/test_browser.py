"""The pages, in Chromium."""

import shutil
from urllib.parse import unquote

import pytest

from tests.lossproof.report.sources import TITLE

OPEN_ALL = "document.querySelectorAll('details').forEach(d => d.open = true)"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def visit(browser):
    """Each site has one tab, which is put back as it was before every visit."""
    tabs = {}

    def open_page(run, *, width=1100, anchor=""):
        if run.page not in tabs:
            tab = tabs[run.page] = browser.new_page()
            tab.seen = []
            tab.on("request", lambda request: tab.seen.append(request.url))
            tab.on("console", lambda message: tab.seen.append(message.text))
            tab.goto(run.page.as_uri())
            tab.evaluate("document.querySelectorAll('[open]').forEach(d => d.startsOpen = true)")
        page = tabs[run.page]
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = !!d.startsOpen)")
        page.evaluate("anchor => location.hash = anchor", anchor)
        return page

    return open_page


@pytest.fixture(params=["users", "bundled"])
def site(request, browser):
    return request.getfixturevalue(request.param)


def test_the_page_asks_for_nothing_and_nothing_is_refused(visit, site):
    page = visit(site)
    page.evaluate(OPEN_ALL)
    page.evaluate("document.fonts.ready.then(() => null)")
    assert [seen for seen in page.seen if not seen.startswith("data:")] == [site.page.as_uri()]
    assert page.locator("script").count() == 0


def test_every_link_resolves_and_no_id_is_repeated(visit, site):
    page = visit(site)
    ids = page.eval_on_selector_all("[id]", "all => all.map(e => e.id)")
    links = page.eval_on_selector_all("a[href]", "all => all.map(e => e.getAttribute('href'))")
    assert len(ids) == len(set(ids))
    assert {unquote(link[1:]) for link in links if link.startswith("#")} <= set(ids)
    files = [site.page.parent / link for link in links if not link.startswith("#")]
    assert files and all(file.is_file() for file in files)


def test_nothing_is_wider_than_a_phone(visit, site):
    page = visit(site, width=360)
    page.evaluate(OPEN_ALL)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_twelve_equations_wrap_on_a_phone_and_need_no_scrolling(visit, bundled):
    formulas = visit(bundled, width=360).locator("#least_squares .statement .formula")
    assert formulas.count() > 12
    assert not formulas.evaluate_all("all => all.some(e => e.scrollWidth > e.clientWidth + 1)")


def test_wide_cases_fit_a_phone_and_show_each_condition_once(visit, report):
    run = report({}, "huber", "quantile")
    for width in 360, 1100:
        formulas = visit(run, width=width).locator(".statement .formula")
        assert not formulas.evaluate_all("all => all.some(e => e.scrollWidth > e.clientWidth + 1)")
        assert visit(run, width=width).locator("#huber-8 .statement mtd:visible").count() == 4


def test_the_mathematics_is_laid_out_in_the_embedded_font(visit, bundled):
    page = visit(bundled, anchor="#least_squares-12")
    loaded = "document.fonts.ready.then(fonts => [...fonts].map(font => font.status))"
    assert page.evaluate(loaded) == ["loaded"]
    equation = page.locator("#least_squares-12 .statement")
    top, bottom = (part.bounding_box() for part in equation.locator("mfrac > *").all())
    assert top["y"] + top["height"] < bottom["y"]
    assert (
        equation.locator("munderover > mo").first.bounding_box()["height"] > 2 * top["height"] * 0.9
    )
    assert page.locator("merror").count() == 0


@pytest.mark.parametrize("anchor", ["least_squares-12", "least_squares-6-mass", "poisson-5"])
def test_an_anchor_brings_its_line_into_view(visit, bundled, anchor):
    page = visit(bundled, anchor=f"#{anchor}")
    assert page.locator(":target").get_attribute("id") == anchor
    assert 0 <= page.locator(":target").bounding_box()["y"] < 200


def test_a_step_shows_its_standing_and_assumptions_and_unfolds_its_proof(visit, bundled):
    step = visit(bundled).locator("#least_squares-4")
    assert step.locator(".badge").inner_text() == "proved"
    assert step.locator(".uses a[href='#least_squares-inputs']").is_visible()
    assert not step.locator(".proof math").first.is_visible()
    step.locator("summary").click()
    assert step.locator(".proof math").first.is_visible()
    assert "independent" in step.locator(".proof ol").inner_text()


def test_a_node_of_the_graph_leads_to_its_line(visit, bundled):
    page = visit(bundled)
    page.locator("#least_squares .graph text", has_text="(11)").click()
    assert page.url.endswith("#least_squares-11")


def test_a_borrowed_line_links_to_its_source(visit, bundled):
    assert visit(bundled).locator("#poisson-1").get_attribute("href") == "#least_squares-1"


def test_a_failed_step_shows_its_counterexample_and_what_follows_is_not_proved(visit, users):
    page = visit(users)
    assert "Not every step holds" in page.locator("[role=status]").inner_text()
    assert "a = -1" in page.locator("#odds-2-root .failure").inner_text()
    assert page.locator("#odds-3 .badge").inner_text() == "unknown"
    assert "rests on (2 root)" in page.locator("#odds-3 .failure").inner_text()


def test_markup_in_a_users_text_stays_text(visit, users):
    page = visit(users)
    assert page.locator("script, .mine").count() == 0
    assert page.title() == "Derivations"
    for selector in ("h2", ".tag", ".about", "mtext", ".graph title", ".failure"):
        assert any(TITLE in text for text in page.locator(selector).all_text_contents()), selector


def test_only_an_example_that_ran_and_passed_is_shown_as_passed(visit, bundled):
    page = visit(bundled)
    results = page.eval_on_selector_all(
        ".example", "all => all.map(e => [e.id, e.querySelector('.badge').textContent])"
    )
    assert dict(results) == {
        "test_kinds:test_passes": "passed",
        "test_kinds:test_fails_once": "failed",
        "test_kinds:test_skips": "not run",
        "test_kinds:test_is_expected_to_fail": "not run",
        "test_kinds:test_lacks_a_fixture": "failed",
        "test_unimportable:test_is_never_reached": "not run",
    }
    first = page.locator(".example").first.text_content()
    assert "Two and two make <b>four</b>." in first
    assert "assert 2 + 2 == 4" in first
    assert "pytest tests/examples/test_kinds.py::test_passes" in first
    assert page.locator("#least_squares-12 a[href='#test_kinds:test_passes']").count() == 1


def test_the_figures_are_drawn(visit, bundled):
    heights = visit(bundled).eval_on_selector_all(
        ".plate svg", "all => all.map(e => e.clientHeight)"
    )
    assert len(heights) == 4 and min(heights) > 200
