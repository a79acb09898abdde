import fcntl
import math
import os
import termios

import numpy as np
import pytest

from kitepilot.devices import usb_names
from kitepilot.devices.moteus import frames
from kitepilot.devices.moteus.link import Fdcanusb
from kitepilot.errors import DeviceError
from kitepilot.sim.drives import Mode


def test_noise_on_the_line_changes_no_reading(box):
    rng = np.random.default_rng(3)
    lies = [b"rcv 100 2100 e\r\n", b"rcv zz\r\n", b"ERR\r\n", b"\0" * 2000, b"rcv 900 21000A e\r\n", b"rcv 1"]
    box.meddle = lambda: box.emulator.inject(rng.bytes(rng.integers(200)) + lies[rng.integers(len(lies))])
    readings = box.run(1.0, 0.0)
    assert all(reading.link_ok and not any(reading.faults) for reading in readings)
    assert np.abs([reading.payout_m for reading in readings]).max() < 0.003


@pytest.mark.parametrize(("position_rev", "payout_m"), [(math.nan, 0), (9, 0), (1e30, 0), (-0.25, 0.01)])
def test_a_well_formed_reply_counts_only_if_its_position_is_possible(box, position_rev, payout_m):
    parts = [
        (frames.INT8, 0, 10),
        (frames.FLOAT, 1, position_rev, 0, 0),
        (frames.INT16, 10, 0, 0, 2, 24, 30, 0),
    ]
    parts.append((frames.FLOAT, frames.Register.POSITION_ERROR, 0))
    payload = b"".join(frames.write(*part, kind=frames.Kind.REPLY) for part in parts)
    box.emulator.inject(b"rcv 100 %s e\r\n" % payload.hex().encode())
    box.drives.link_ok = False
    assert box.winch.read().payout_m[0] == pytest.approx(payout_m, abs=0.003)


def test_the_adapter_may_be_unplugged_and_come_back_under_another_name(box, tmp_path):
    box.emulator.unplug()
    readings = box.run(0.5, 0.0)
    assert not any(reading.link_ok for reading in readings)
    assert box.drives.payout_m == pytest.approx([0.0] * 4, abs=0.003)
    box.emulator.plug_in(tmp_path / "port1")
    reading = box.run(0.8, 0.1)[-1]
    assert reading.link_ok
    assert reading.payout_m == pytest.approx([0.1] * 4, abs=0.003)


def test_a_port_given_by_number_is_found_again_by_its_identity(make_box, tmp_path, monkeypatch):
    monkeypatch.setattr(usb_names, "SERIAL_NAMES", tmp_path / "by-id")
    identity = tmp_path / "by-id" / "usb-mjbots_fdcanusb-if00"
    identity.parent.mkdir()
    identity.symlink_to(tmp_path / "port0")
    box = make_box(port=str(tmp_path / "port0"))
    box.open()
    box.emulator.plug_in(tmp_path / "port1")
    identity.unlink()
    identity.symlink_to(tmp_path / "port1")
    assert box.run(0.5)[-1].link_ok


def test_an_adapter_that_fell_off_the_bus_is_restarted(box):
    box.emulator.bus_on = False
    assert box.run(0.6, 0.0)[-1].link_ok
    assert box.modes() == [Mode.POSITION] * 4


def test_opening_and_closing_the_port_leave_dtr_alone(make_box, monkeypatch):
    box, requests = make_box(), []
    descriptor = os.open(box.emulator.port_path, os.O_RDWR | os.O_NOCTTY)
    flags = termios.tcgetattr(descriptor)
    flags[2] |= termios.HUPCL
    termios.tcsetattr(descriptor, termios.TCSANOW, flags)
    monkeypatch.setattr(fcntl, "ioctl", lambda _, *request: requests.append(request))
    box.open().close()
    changes = [int.from_bytes(bits, "little") for request, bits in requests if request != termios.TIOCMGET]
    assert not any(bits & termios.TIOCM_DTR for bits in changes)
    assert not termios.tcgetattr(descriptor)[2] & termios.HUPCL
    os.close(descriptor)


def test_a_second_program_cannot_take_the_port(box):
    with pytest.raises(DeviceError, match="another program"):
        Fdcanusb(box.rig.winch.port, box.timing)


def test_half_a_command_left_by_a_killed_program_is_never_completed(make_box):
    box = make_box(payout_m=(0.3,) * 4)
    descriptor = os.open(box.emulator.port_path, os.O_RDWR | os.O_NOCTTY)
    os.write(descriptor, b"can send 8001 01000a")  # by itself: go to zero
    os.close(descriptor)
    box.open()
    box.run(0.3)
    assert box.drives.payout_m[0] == pytest.approx(0.3, abs=0.003)


def test_a_full_port_never_blocks_or_tears_a_line(make_box):
    box = make_box()
    link = Fdcanusb(box.rig.winch.port, box.timing)
    for _ in range(2000):
        link.send([(0x8001, bytes(range(48)))] * 3)
    heard = b""
    for _ in range(200):
        try:
            heard += os.read(box.emulator.fileno(), 1 << 16)
        except BlockingIOError:
            link.send([(0x8001, bytes(range(48)))])
    link.close()
    assert set(heard.split(b"\n")[1:-1]) == {b"can send 8001 %s BF" % bytes(range(48)).hex().encode()}
