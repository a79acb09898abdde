"""The cockpit's update rate, and the time from a mouse movement in Chromium to the drives' command.

Run from the repository's root: python -m tests.benchmarks.bench_cockpit. It needs Linux and chromium.
"""

import asyncio
import os
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import numpy as np

from kitepilot.cockpit.access import MAX_PAGES
from kitepilot.runtime.realtime import topics
from kitepilot.runtime.realtime.bus import Bus
from tests.cockpit.running import LAPTOP, chromium, cockpit, open_page

COUNTING_S = 5.0
TAKE_OVERS, MOVES_EACH = 8, 6
MOVE_PX, LEAST_BIAS_STEP_M = 8, 0.006
KEEP_MOVES = """
window.moves = [];
addEventListener("pointermove", (event) => {
    if (event.buttons === 3 && event.movementY) moves.push((performance.timeOrigin + event.timeStamp) / 1000);
});
"""


def cpu_s(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def session_folder(pid):
    node = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]
    return Path(Path(f"/proc/{node}/cmdline").read_text().split("\0")[-2])


def note_commands(folder, commanded_s, done):
    """The winch node reads the drives straight after commanding them, so its next reading marks that."""
    with closing(Bus(folder)) as bus:
        steps, readings = bus.reader(topics.OUTPUTS), bus.reader(topics.READINGS, newest_only=True)
        bias_m = 0.0
        while not done.is_set():
            steps.socket.poll(100)
            for status in (outputs.status for outputs in steps.unread() if outputs.status.handles):
                if status.level and abs(status.handles.bias_m - bias_m) > LEAST_BIAS_STEP_M:
                    while (reading := readings.newest()) is None or reading.t_s <= status.t_s:
                        readings.socket.poll(100)
                    commanded_s.append(time.time())
                bias_m = status.handles.bias_m


async def stall(link, count, done):
    address = urlsplit(link)
    origin = f"http://{address.netloc}"
    async with aiohttp.ClientSession() as http:
        links = [
            await http.ws_connect(f"{origin}/link?token={address.fragment}", origin=origin)
            for _ in range(count)
        ]
        while links and not done.is_set():
            await asyncio.sleep(0.1)


def print_rate(name, page, pid):
    states, began_s, used_s = page.evaluate("states"), time.monotonic(), cpu_s(pid)
    page.wait_for_timeout(1000 * COUNTING_S)
    count, elapsed_s = page.evaluate("states") - states, time.monotonic() - began_s
    print(
        f"{name}: {count / elapsed_s:.0f} states/s, server {(cpu_s(pid) - used_s) / elapsed_s:.0%} of a core"
    )


def press_until(page, button, condition):
    while not page.evaluate(condition):
        page.evaluate(f"document.getElementById('{button}').click()")
        page.wait_for_timeout(500)


def jiggle_bias(page):
    for _ in range(TAKE_OVERS):
        page.check("[value=point]")
        page.mouse.click(490, 300)
        page.wait_for_function("() => newest.status.level === 'point' && newest.estimate.pose[1] > 0.25")
        page.wait_for_timeout(800)
        page.check("[value=stabilised]")
        page.mouse.click(490, 300)
        page.wait_for_function("() => newest.status.level === 'stabilised'")
        page.mouse.down()
        page.mouse.down(button="right")
        for move in range(1, MOVES_EACH + 1):
            page.mouse.move(490, 300 + MOVE_PX * (move % 2))
            page.wait_for_timeout(250)
        page.mouse.up(button="right")
        page.mouse.up()


def simulation(browser, folder):
    with cockpit("--out", folder) as (process, link), open_page(browser, link, LAPTOP) as page:
        press_until(page, "arm", "newest.status.armed")
        press_until(page, "launch", "newest.status.phase === 'hover'")
        print_rate("simulation", page, process.pid)
        commanded_s, done = [], threading.Event()
        threads = [
            threading.Thread(target=lambda: asyncio.run(stall(link, MAX_PAGES - 1, done))),
            threading.Thread(target=note_commands, args=(session_folder(process.pid), commanded_s, done)),
        ]
        for thread in threads:
            thread.start()
        try:
            print_rate(f"with {MAX_PAGES - 1} stalled pages", page, process.pid)
            page.evaluate(KEEP_MOVES)
            began_s, flight_s = time.monotonic(), page.evaluate("newest.status.t_s")
            jiggle_bias(page)
            pace = (page.evaluate("newest.status.t_s") - flight_s) / (time.monotonic() - began_s)
        finally:
            done.set()
        moves_s = page.evaluate("moves")
    delays_ms = [
        1000 * (answers[0] - move_s)
        for move_s, next_s in zip(moves_s, [*moves_s[1:], np.inf], strict=True)
        if (answers := [t_s for t_s in commanded_s if move_s < t_s < next_s])
    ]
    median, most = np.percentile(delays_ms, [50, 95])
    print(
        f"mouse to drives: median {median:.0f} ms, 95 % within {most:.0f} ms",
        f"({len(delays_ms)} of {len(moves_s)} moves)",
    )
    print(f"the simulated field ran at {pace:.2f} of real time")


def jumbo(browser, folder):
    rig = Path(folder) / "jumbo.toml"
    rig.write_text("[kite]\nspan_m = 10\nmass_kg = 0.01\n[revsim]\nwind_m_s = 50\n")
    with cockpit(rig, "--plant", "revsim") as (process, link), open_page(browser, link, LAPTOP) as page:
        page.click("#launch")
        first = page.evaluate("newest")
        print_rate("revsim, 10 m and 10 g in 50 m/s", page, process.pid)
        last = page.evaluate("newest")
        pace = (last["status"]["t_s"] - first["status"]["t_s"]) / (last["sent_s"] - first["sent_s"])
        print(f"its time ran at {pace:.3f} of the clock's")


if __name__ == "__main__":
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        jumbo(browser, folder)
        simulation(browser, folder)
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
