"""Our frames and our emulator against the maker's own package."""

import asyncio
import math
import random

import moteus
import pytest
from moteus.multiplex import parse_frame

from kitepilot.devices.moteus import commands, frames
from kitepilot.devices.moteus.settings import required_settings
from kitepilot.sim.emulator import crc8

R = moteus.Register


def registers(payload):
    return {each.register: each.value for each in parse_frame(frames.padded(payload))}


def test_the_maker_reads_our_commands():
    assert registers(commands.move(2.5, -10, 0.75, 0.125, bounded=False, limit_rev_s=50)) == {
        R.MODE: moteus.Mode.POSITION,
        R.COMMAND_POSITION: 2.5,
        R.COMMAND_VELOCITY: -10,
        R.COMMAND_POSITION_MAX_TORQUE: 0.75,
        R.COMMAND_TIMEOUT: 0.125,
        R.COMMAND_VELOCITY_LIMIT: 50,
        R.COMMAND_IGNORE_POSITION_BOUNDS: 1,
    }
    pull = registers(commands.pull(2.0, 0.125, 0.5))
    assert pull[R.COMMAND_POSITION] == 2.25 and math.isnan(pull[R.COMMAND_TIMEOUT])
    assert [
        pull[each] for each in (R.COMMAND_FEEDFORWARD_TORQUE, R.COMMAND_KP_SCALE, R.COMMAND_KD_SCALE)
    ] == [0, 0.125, 0.5]
    assert (pull[R.COMMAND_VELOCITY_LIMIT], pull[R.COMMAND_ACCEL_LIMIT]) == (-1, -1)
    assert registers(commands.declare(12.5)) == {R.SET_OUTPUT_EXACT: 12.5, R.RECAPTURE_POSITION_VELOCITY: 1}
    assert set(registers(commands.QUERY)) >= {R.MODE, R.POSITION, R.TORQUE, R.HOME_STATE, R.VOLTAGE, R.FAULT}


def test_our_bytes_are_the_makers():
    controller = moteus.Controller(1)
    ours = commands.move(2.5, -10, 0.75, 0.1, bounded=True, limit_rev_s=50)
    assert (
        ours
        == controller.make_position(
            position=2.5, velocity=-10, maximum_torque=0.75, watchdog_timeout=0.1, velocity_limit=50
        ).data
    )
    assert controller.make_stop().data == commands.STOP
    assert controller.make_recapture_position_velocity().data == commands.RECAPTURE
    assert (crc8(b"123456789"), crc8(b"OK ")) == (0x94, 0xBD)


def test_every_register_is_scaled_as_the_maker_scales_it():
    rng = random.Random(1)
    measured = (
        R.POSITION,
        R.VELOCITY,
        R.TORQUE,
        R.VOLTAGE,
        R.TEMPERATURE,
        R.MOTOR_TEMPERATURE,
        R.POSITION_ERROR,
    )
    for _ in range(300):
        register, number_type, value = rng.choice(measured), rng.randrange(4), rng.uniform(-1.2, 1.2)
        payload = frames.write(number_type, register, value, kind=frames.Kind.REPLY)
        theirs = moteus.parse_registers(payload).response[register]
        assert frames.replied_registers(payload)[register] == pytest.approx(theirs)
        assert theirs == pytest.approx(value, abs=(0.5, 0.05, 0.001, 1e-6)[number_type])


def test_damaged_frames_never_raise(box):
    rng = random.Random(2)
    drive = box.emulator.drives[1]
    sound = drive.answer(commands.QUERY)
    assert commands.parse_report(0, sound).homed
    assert not any(commands.parse_report(0, sound[:size]) for size in range(len(sound)))
    for _ in range(3000):
        damaged = bytearray(rng.choice([sound, commands.QUERY, commands.pull(0, 0.1, 1)]))
        damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        report = commands.parse_report(0, bytes(damaged))
        assert report is None or math.isfinite(sum(report))
        assert len(drive.answer(bytes(damaged))) <= 64


def test_the_makers_client_drives_the_emulator(make_box):
    box = make_box(load_n=0.0, on_timeout=("hold",) * 4)

    async def until(ask, done):
        while not done((result := await ask()).values):
            await asyncio.sleep(0.005)
        return result.values

    async def session():
        transport = moteus.Fdcanusb(str(box.emulator.port_path))
        drive = moteus.Controller(3, transport=transport)

        def move(to):
            return lambda: drive.set_position(position=to, watchdog_timeout=1.0, query=True)

        there = await until(move(2.5), lambda values: abs(values[R.POSITION] - 2.5) < 0.005)
        assert (there[R.MODE], there[R.VOLTAGE], there[R.TEMPERATURE]) == (10, 24, 25)
        await until(drive.query, lambda values: values[R.MODE] == moteus.Mode.TIMEOUT)
        for _ in range(5):  # the time-out latches
            assert (await move(0)()).values[R.MODE] == moteus.Mode.TIMEOUT
            await asyncio.sleep(0.005)
        await drive.set_stop()
        await until(move(-1), lambda values: abs(values[R.POSITION] + 1) < 0.005)
        console = moteus.Stream(drive, use_flow_control=False)
        for setting in required_settings(box.rig.winch, 2):
            answer = await console.command(f"conf get {setting.name}".encode(), allow_any_response=True)
            assert float(answer) == setting.value
        transport.close()

    with box.running():
        asyncio.run(asyncio.wait_for(session(), 60))
    assert box.drives.payout_m == pytest.approx((0, 0, 0.04, 0), abs=0.001)
