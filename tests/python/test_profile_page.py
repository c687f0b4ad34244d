"""report.html, in headless Chromium with no network."""

import shutil
from pathlib import Path

import pytest
from onnx_models import floats, parse
from playwright.sync_api import sync_playwright
from profile_support import PLANTED, profiled
from small_models import saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

NAMES = ["</script><script>window.hit = 1</script>", "<!--<img src=x onerror='window.hit = 1'>"]
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_report(browser):
    page = browser.new_page(offline=True, viewport={"width": 1300, "height": 900})
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error.message))
    page.on("console", lambda message: trouble.append(message.text))
    page.on(
        "request", lambda request: request.url.endswith("report.html") or trouble.append(request)
    )

    def opened():
        page.goto(Path("result/report.html").resolve().as_uri(), timeout=120_000)
        page.evaluate(NEXT_FRAME)
        return page

    yield opened
    assert trouble == []
    page.close()


def profile_three_products():
    model = parse(
        "g (float[64, 8] x) => (float[64, 4] y)"
        "{ p = MatMul(x, a) q = MatMul(p, b) y = MatMul(q, c) }",
        a=floats(8, 512),
        b=floats(512, 512),
        c=floats(512, 4),
    )
    for node, name in zip(model.graph.node, [*NAMES, "=1+1"], strict=True):
        node.name = name
    return profiled(saved(model, "<b>.onnx"), "--runs", 50)


def test_names_stay_text(open_report):
    summary = profile_three_products()
    page = open_report()
    assert page.locator(".verdict h3").first.inner_text() == summary["verdict"]
    assert page.locator("#target").inner_text() == "'<b>.onnx'"
    assert set(page.locator("#steps td").all_inner_texts()) >= {*NAMES, "=1+1"}
    assert page.locator("#rooflines circle").count() == 3
    page.locator("#rooflines circle").first.dispatch_event("pointermove")
    assert any(name in page.locator("#tip").inner_text() for name in [*NAMES, "=1+1"])
    assert page.evaluate("[window.hit, document.images.length]") == [None, 0]


def test_a_table_sorts_both_ways(open_report):
    steps = profile_three_products()["steps"]
    page = open_report()
    by_time = [step["nodes"][0] for step in sorted(steps, key=lambda step: step["mean_ms"])]
    for expected in (by_time[::-1], by_time):
        page.locator("#steps").get_by_role("button", name="Mean, ms").click()
        assert page.locator("#steps td:nth-child(3)").all_inner_texts() == expected


def place_of_kernel(page):
    """Of the middle of the last one, in the window."""
    return page.evaluate("""() => {
        const isKernel = (_, at) => timeline.subjectOf(at).kind === "kernel";
        const span = timeline.data.subjectOf.findLastIndex(isKernel);
        const { left, top } = timeline.canvas.getBoundingClientRect();
        const middle = (timeline.starts[span] + timeline.endOf(span)) / 2;
        return [left + timeline.xOf(middle), top + timeline.yOf(timeline.laneOf(span)) + 10];
    }""")


def test_the_timeline_zooms_around_the_pointer_and_moves(open_report):
    def view():
        page.evaluate(NEXT_FRAME)
        return page.evaluate("[timeline.from, timeline.to]")

    profiled("--", PLANTED, "sound", 5)
    page = open_report()
    whole, before = view(), page.locator("#timeline").screenshot()
    x, y = place_of_kernel(page)
    page.mouse.move(x, y)
    assert page.locator("#tip").inner_text().startswith("count\n")
    assert "1,024 work-items" in page.locator("#tip").inner_text()
    page.mouse.wheel(0, -1000)
    page.wait_for_function("() => timeline.from > 0")
    start, end = view()
    assert end - start < whole[1] / 5
    assert place_of_kernel(page)[0] == pytest.approx(x, abs=10)
    assert page.locator("#timeline").screenshot() != before

    page.locator("#timeline").press("ArrowLeft")
    assert view()[0] < start
    page.get_by_role("button", name="All").click()
    assert view() == whole


def test_a_drawing_of_a_million_events_costs_what_its_pixels_do(open_report):
    assert profiled("--", PLANTED, "tiny", 500_000)["overhead"]["events"] > 10**6
    page = open_report()
    counts = page.evaluate("""() => {
        let boxes = 0;
        const box = timeline.box;
        timeline.box = function (...given) { ++boxes; box.apply(this, given); };
        return [1, 1e-2, 1e-4].map((share) => {
            boxes = 0;
            timeline.show(timeline.starts.at(-250000), share * timeline.duration);
            timeline.draw();
            return boxes;
        });
    }""")
    assert all(20 < count < 2 * 1300 * page.evaluate("timeline.rows.length") for count in counts)
