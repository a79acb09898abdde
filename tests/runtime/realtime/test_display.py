import re
from types import SimpleNamespace

from msgspec.structs import replace

from kitepilot.messages import Pose, WinchReading
from kitepilot.runtime.realtime.display import status_lines
from tests.logs.made_up import step_at


def test_the_status_never_shows_a_negative_zero():
    _, outputs = step_at(1.0)
    outputs = replace(
        outputs, estimate=replace(outputs.estimate, pose=Pose(-1e-3, -1e-3, -1e-3), pull_n=-0.1)
    )
    reading = WinchReading(1.0, (-1e-4,) * 4, (0.0,) * 4, 24.0, -0.2)
    client = SimpleNamespace(outputs=lambda: outputs, reading=lambda: reading, health=dict)
    shown = "\n".join(line.plain for line in status_lines(client, "").renderables)
    assert "azimuth   0°" in shown and not re.search(r"-0(?!\.)", shown)
