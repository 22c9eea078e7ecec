"""The comparison and the map in a real Chromium."""

import pytest

from driftwatch.reports.compare import map_page
from tests.support.choosing import WORKED_ASSUMPTIONS, question, six_zones

pytestmark = pytest.mark.slow

HOSTILE = '</script><!--<script></pre><img src=x onerror="document.title=1">{{ 7*7 }} & ' + "w" * 110
LIGHTNESS = """([item, row, depth]) => {
  const y = TOP + row * picture.rowHeight + depth * (picture.rowHeight - 4);
  const [r, g, b] = picture.pen.getImageData((item + 0.5) * picture.step, y, 1, 1).data;
  return Math.round(0.2126 * r + 0.7152 * g + 0.0722 * b);
}"""


@pytest.fixture
def opened(browser, desk):
    """Opens x.html, and afterwards checks that it loaded nothing else and raised no error."""
    page, loaded, errors = browser.new_page(), [], []
    page.on("request", lambda request: loaded.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)

    def open_page(width=1100):
        page.set_viewport_size({"width": width, "height": 900})
        page.goto((desk.root / "x.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_page
    assert (set(loaded), errors) == ({(desk.root / "x.html").as_uri()}, [])
    page.close()


def rows(page):
    return page.locator("#rows li span").all_inner_texts()[2:]


def test_rows_sort_three_ways_and_cells_are_told_apart_without_colour(desk, opened):
    a, b, c = six_zones(desk)
    desk.map(c, b, a, "-o", "x.html")
    page = opened()
    assert rows(page) == ["a", "b", "c"]

    def shades(item, row):
        found = [page.evaluate(LIGHTNESS, [item, row, depth]) for depth in (0.125, 0.375, 0.625, 0.875)]
        return "".join("1" if value < 80 else "0" if value > 220 else "?" for value in found)

    assert [shades(1, 2), shades(2, 0), shades(7, 0)] == ["0011", "0111", "?000"]
    page.select_option("#cells", "stripes")
    assert [shades(1, 2), shades(2, 0), shades(7, 0)] == ["0110", "1110", "000?"]
    for key, order in {"every_time": "bac", "at_least_once": "abc", "given": "cba"}.items():
        page.select_option("#sort", key)
        assert "".join(rows(page)) == "".join(page.locator("#runs th").all_inner_texts()) == order
    assert shades(1, 0) == "0110"


def test_the_map_works_by_keyboard_alone(desk, opened):
    desk.map(*six_zones(desk), "-o", "x.html")
    page = opened()
    for key in ["Tab"] * 6 + ["PageDown"] * 3 + ["ArrowDown"]:
        page.keyboard.press(key)
    assert page.inner_text("#readout") == "Item q3 · Singleton · b: 4 of 4 passed"
    page.keyboard.press("Enter")
    told = page.inner_text("#item")
    assert ("Question 3?" in told, "no, says c" in told, "Attempts 1, 2, 3, 4: passed" in told) == (True, True, True)
    for key in ("Escape", "End", "ArrowUp"):
        page.keyboard.press(key)
    assert not page.is_visible("#item")
    assert page.inner_text("#readout") == "Item q6 · Undecided · a: 0 of 4 passed, 1 without a grade"


def test_the_list_ranks_by_trainability_for_all_runs_or_one(desk, opened):
    found = desk.map(*six_zones(desk), "-o", "x.html")
    page = opened(380)
    assert page.locator("#listed button").all_inner_texts() == found["separating"]
    page.select_option("#list", label="those that c passes only sometimes (1)")
    assert page.locator("#listed td").all_inner_texts()[:2] == ["0.250", "2/4"]
    page.click("#listed button")
    assert page.inner_text("#item-title") == "Item q1"


def test_a_click_opens_the_item_under_it_also_when_zoomed_and_replies_over_budget_are_cut(desk, opened, monkeypatch):
    monkeypatch.setattr(map_page, "REPLY_BUDGET", 60_000)
    desk.protocol([question(n) for n in range(300)])
    run = desk.ran("a", [{"id": f"q{n}", "output": f"start {'x' * 900} end {n}"} for n in range(300)])
    desk.map(run, "-o", "x.html")
    page = opened()
    page.select_option("#zoom", "close")
    page.evaluate("view.scrollLeft = 1400")
    page.click("#view", position={"x": 14 * 20 + 7, "y": 120})
    reply = page.inner_text("#item details pre")
    assert (reply.startswith("start x"), reply.endswith("end 120"), len(reply) < 250) == (True, True, True)
    page.click("#next")
    page.click("#close")
    assert page.inner_text("#readout").startswith("Item q121")
    page.fill("#wanted", "Q299")
    page.keyboard.press("Enter")
    assert ("Question 299?" in page.inner_text("#item"), "replies are cut" in page.inner_text("footer")) == (True, True)


@pytest.mark.parametrize("command", ["map", "compare"])
def test_items_and_replies_stay_text(desk, opened, command):
    desk.protocol([{"id": HOSTILE, "input": HOSTILE, "expected": "yes", "slice": HOSTILE}])
    runs = [desk.ran(name, [{"id": HOSTILE, "output": text}]) for name, text in (("<b>a", "yes"), ("b", HOSTILE))]
    assert desk.cli(command, *runs, "-o", "x.html").code == 0
    page = opened(380)
    if command == "map":
        page.click("#listed button")
    assert page.locator("pre").all_inner_texts() == [HOSTILE, "yes", "yes", HOSTILE]
    assert (page.locator("img").count(), page.title() != "1", "<b>a" in page.inner_text("main")) == (0, True, True)


def test_the_memo_leads_with_the_decision_and_runs_no_script(desk, opened):
    desk.memo(desk.worked(), WORKED_ASSUMPTIONS, "-o", "x.html")
    for page in map(opened, (380, 1100)):
        assert (page.locator(".answers b").first.inner_text(), page.locator("script").count()) == ("Switch to new", 0)
    page.click("#regressed .item:nth-of-type(2) summary")
    assert page.locator("#regressed .item:nth-of-type(2) pre").all_inner_texts()[2:] == ["yes", "no, says new"]
