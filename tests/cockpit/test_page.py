"""The page in a real Chromium, served by the real command. The machine may be slow: only outcomes count."""

import json
import math
import re

import pytest

from kitepilot.logs.flight import read_flight
from kitepilot.messages import Phase
from tests.cockpit.running import CHROMIUM, LAPTOP, PHONE, chromium, cockpit, open_page

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright: install the test extra").expect
pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH"),
    pytest.mark.xdist_group("realtime"),
]
expect.set_options(timeout=120_000)

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def routine(tmp_path_factory):
    path = tmp_path_factory.mktemp("routines") / "<script>.csv"
    path.write_text("t_s,azimuth_deg,elevation_deg,roll_deg\n0,0,16,0\n1,0.5,17,0\n2,1,18,0\n")
    return path


@pytest.fixture(scope="module")
def revsim(routine):
    described = routine.with_name("described.toml")
    described.write_text(f'description = "{MARKUP}"\n[[moves]]\ndo = "figure"\nname = "hover"\n')
    with cockpit("--plant", "revsim", "--routine", routine, "--routine", described) as (_, link):
        yield link


def reach(page, phase):
    expect(page.locator("#phase")).to_have_text(phase)


def until(page, condition):
    """`condition` is JavaScript, about the newest state."""
    page.wait_for_function(f"() => {{ const {{status, estimate}} = window.newest; return {condition}; }}")
    return page.evaluate("window.newest")


def insist(page, button, condition):
    """As a person would, who is told that the wind is still being measured."""
    for _ in range(200):
        page.evaluate(f"document.getElementById('{button}').click()")
        page.wait_for_timeout(500)
        if page.evaluate(f"(({{status}}) => {condition})(window.newest)"):
            return
    pytest.fail(page.inner_text("#refusal"))


def take_with_mouse(page, level):
    page.check(f"[value={level}]")
    page.mouse.click(500, 250)
    return until(page, f"status.level === '{level}'")


def test_a_field_day_from_arming_to_a_page_closed_in_flight(browser, routine, tmp_path):
    with (
        cockpit("--routine", routine, "--wind", "8", "--out", tmp_path) as (_, link),
        open_page(browser, link, LAPTOP) as page,
    ):
        reach(page, "Parked")
        expect(page.locator("#verdict")).to_have_text("Pre-flight check passed")
        insist(page, "arm", "status.armed")
        insist(page, "launch", "status.phase !== 'parked'")
        reach(page, "Hover")
        page.click("#fly")
        expect(page.locator("#journal")).to_contain_text("Finished <script>")
        yaw = take_with_mouse(page, "stabilised")["status"]["handles"][1]
        page.mouse.down()
        page.mouse.move(540, 250)
        page.mouse.up()
        until(page, f"status.handles[1] > {yaw + 0.05}")
        page.click("#land")
        until(page, "status.phase === 'landing'")
        page.keyboard.press("h")  # the landing that counts is the one with no operator, below
        reach(page, "Hover")
        with open_page(browser, link, PHONE) as phone:
            expect(phone.locator("#control")).to_have_text("Watching")
            page.close()
            expect(phone.locator("#alarm")).to_contain_text("No operator: landing in")
            reach(phone, "Hover")
            reach(phone, "Landing")
            expect(phone.locator("#journal")).to_contain_text("No operator for 20 s")
    flight = read_flight(log := next(tmp_path.glob("*.mcap")))
    assert flight.outputs[-1].status.phase == Phase.SECURED
    assert flight.truths[-1].on_ground

    flying_s = next(event.t_s for event in flight.events if event.kind == "routine") - flight.inputs[0].t_s
    with cockpit(log) as (_, link), open_page(browser, link, LAPTOP) as page:
        expect(page.locator("#stop")).to_be_hidden()
        page.fill("#scrubber", str(math.ceil(flying_s + 0.1)))
        reach(page, "Figure")
        expect(page.locator("#doing")).to_have_text("<script>")


def test_the_handles_follow_the_kites_roll_only_with_the_autopilot_on(browser, revsim):
    with open_page(browser, revsim, LAPTOP) as page:
        for level, follows in ("handles", False), ("stabilised", True):
            page.keyboard.press("Space")
            until(page, "status.phase === 'parked'")
            take_with_mouse(page, level)
            page.mouse.move(580, 230)
            until(page, "estimate.pose[2] > 0.8")
            expect(page.locator("#handle-roll")).to_have_text(
                re.compile(r"roll \d\d+°" if follows else "roll 0°")
            )


def test_the_mouse_is_the_papers(browser, revsim):
    """Each gesture moves these of roll, yaw, left pitch, right pitch and bias, this way."""
    gestures = [
        ([], (0, -30), [0, 0, 1, 1, 0]),
        ([], (30, 0), [0, 0, 1, -1, 0]),
        (["left"], (30, 0), [0, 1, 0, 0, 0]),
        (["right"], (30, 0), [1, 0, 0, 0, 0]),
        (["left", "right"], (0, -30), [0, 0, 0, 0, 1]),
    ]
    with open_page(browser, revsim, LAPTOP) as page:
        before, x, y = take_with_mouse(page, "handles")["status"]["handles"], 500, 250
        for buttons, (right, down), signs in gestures:
            for button in buttons:
                page.mouse.down(button=button)
            page.mouse.move(x := x + right, y := y + down)
            for button in buttons:
                page.mouse.up(button=button)
            moved = f"status.handles.some((x, k) => Math.abs(x - {json.dumps(before)}[k]) > 1e-3)"
            after = until(page, moved)["status"]["handles"]
            assert [(b > a + 1e-9) - (b < a - 1e-9) for a, b in zip(before, after, strict=True)] == signs
            before = after
        page.mouse.move(1200, 740)
        reach(page, "Hover")


def test_a_phone_flies_by_touch_keys_and_game_pad_with_the_stop_in_reach(browser, revsim):
    with open_page(browser, revsim, PHONE) as page:
        page.tap("#stop")
        reach(page, "Parked")
        page.check("[value=point]")
        pads, orders = (page.locator(name).bounding_box() for name in ("#pads", "footer"))
        assert pads["y"] + pads["height"] <= orders["y"]
        page.tap("#sky", position={"x": 240, "y": 150})
        until(page, "status.level === 'point' && estimate.pose[0] > 0.02 && estimate.pose[1] > 0.02")
        page.keyboard.press("2")
        page.keyboard.down("x")
        until(page, "status.level === 'rates' && estimate.rate[2] > 0.3")
        page.keyboard.up("x")
        page.locator(".pad[data-x=right]").hover()
        page.mouse.down()
        page.mouse.move(190, page.locator("#pads").bounding_box()["y"] + 70)
        until(page, "estimate.rate[0] > 0.05")
        page.mouse.up()
        page.evaluate("""() => {
            const buttons = Array.from({length: 8}, () => ({value: 0}));
            window.pad = {mapping: "standard", axes: [0, 0, -1, 0], buttons};
            navigator.getGamepads = () => [null, window.pad];
        }""")
        until(page, "estimate.rate[2] < -0.3")
        for top in 0, 9999:
            page.evaluate(f"scrollTo(0, {top})")
            expect(page.locator("#stop")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
        page.evaluate("window.pad.buttons[1].pressed = true")
        reach(page, "Parked")


def test_users_text_stays_text(browser, revsim):
    with open_page(browser, revsim, LAPTOP) as page:
        expect(page.locator("#figure option").first).to_have_text("<script>")
        page.select_option("#figure", label="described")
        expect(page.locator("#about")).to_have_text(MARKUP)
        assert page.locator("main script, main img").count() == 0
