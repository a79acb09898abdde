import re
from pathlib import Path

from kitepilot.devices.moteus.settings import required_settings
from kitepilot.rig.winch import Winch

HARDWARE = Path(__file__).parents[1] / "hardware"


def test_the_settings_file_is_the_drivers_table():
    for line, name in enumerate(["drive-settings-haul.cfg", *["drive-settings.cfg"] * 3]):
        commands = [setting.command for setting in required_settings(Winch(), line)]
        assert (HARDWARE / name).read_text().splitlines() == [*commands, "conf write"]


def test_the_drum_is_the_default_rigs():
    sizes_mm = dict(re.findall(r"^(\w+) = ([\d.]+);", (HARDWARE / "drum.scad").read_text(), re.MULTILINE))
    winch = Winch()
    assert float(sizes_mm["mm_per_turn"]) == winch.mm_per_turn[0]
    assert float(sizes_mm["bead"]) == round(1000 * winch.home_m)
    assert float(sizes_mm["tether"]) == round(1000 * max(map(winch.tether_m, range(4))))
