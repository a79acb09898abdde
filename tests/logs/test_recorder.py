import json
import math
import os
import random
import resource
from contextlib import closing

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import Writer
from msgspec.structs import replace

from kitepilot.errors import InputError
from kitepilot.logs.flight import read_flight
from kitepilot.logs.format import TOPICS
from kitepilot.logs.recorder import new_log_path
from kitepilot.messages import Action, Answer, Command, Event, Pose, Remarks, Sighting, Track
from kitepilot.rig import Rig
from kitepilot.vision.lens import default_lens
from tests.logs.made_up import frame_at, open_recorder, sighting_at, step_at, truth_at, write_log

STEPS = [step_at(i / 100) for i in range(160)]


def test_everything_comes_back_exactly(tmp_path):
    flight = read_flight(write_log(tmp_path / "a.mcap", STEPS, notes={"seed": "3"}))
    assert list(zip(flight.inputs, flight.outputs, strict=True)) == list(flight.steps()) == STEPS
    assert flight.truths == [truth_at(inputs.t_s) for inputs, _ in STEPS]
    assert (flight.rig, flight.notes) == (Rig(), {"seed": "3"})
    assert np.array_equal(flight.lens.matrix, default_lens().matrix)


def test_any_mcap_reader_finds_json_with_its_schema(tmp_path):
    with write_log(tmp_path / "a.mcap", STEPS).open("rb") as file:
        found = list(make_reader(file, validate_crcs=True).iter_messages(["/control/outputs"]))
    schema, channel, message = found[-1]
    assert (len(found), schema.encoding, channel.message_encoding) == (len(STEPS), "jsonschema", "json")
    assert json.loads(message.data).keys() == json.loads(schema.data)["properties"].keys()


def test_a_log_cut_at_any_byte_after_its_header_opens(tmp_path):
    recorder = open_recorder(path := tmp_path / "a.mcap")
    header_bytes, steps = path.stat().st_size, [step_at(i * 0.3) for i in range(5)]
    for step in steps:
        recorder.step(*step)
    recorder.close()
    kept = set()
    for size in range(path.stat().st_size, header_bytes - 1, -1):
        os.truncate(path, size)
        found = list(read_flight(path).steps())
        assert found == steps[: len(found)]
        kept.add(len(found))
    assert kept == {0, 1, 3, 5}
    for size in range(header_bytes - 1, -1, -7):
        os.truncate(path, size)
        with pytest.raises(InputError, match="header"):
            read_flight(path)


def test_a_damaged_log_gives_its_good_part_or_one_message(tmp_path):
    path, rng = write_log(tmp_path / "a.mcap", STEPS[::20]), random.Random(1)
    whole = path.read_bytes()
    for _ in range(400):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        try:
            assert all(step in STEPS for step in read_flight(path).steps())
        except InputError as error:
            assert str(path) in str(error)


def test_a_kill_loses_at_most_half_a_second(tmp_path):
    recorder = open_recorder(tmp_path / "a.mcap")
    for step in STEPS:
        recorder.step(*step)
        assert step[0].t_s - read_flight(recorder.path).inputs[-1].t_s < 0.51
    recorder.close()


def test_a_log_is_never_overwritten(tmp_path):
    path = write_log(tmp_path / "a.mcap", STEPS)
    with pytest.raises(InputError, match="never overwritten"):
        open_recorder(path)
    assert len(read_flight(path).outputs) == len(STEPS)


def test_flights_that_start_in_one_second_each_get_a_log(tmp_path):
    paths = [new_log_path(tmp_path / "new") for _ in range(5)]
    for count, path in enumerate(paths):
        with closing(open_recorder(path, claimed=True)) as recorder:
            for step in STEPS[:count]:
                recorder.step(*step)
    assert [len(read_flight(path).outputs) for path in paths] == list(range(5))


def test_a_full_disk_raises_nothing_and_keeps_what_was_written(tmp_path):
    recorder = open_recorder(tmp_path / "a.mcap")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (recorder.path.stat().st_size + 40_000, limits[1]))
    try:
        for step in STEPS:
            recorder.step(*step)
        recorder.close()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert recorder.failed
    assert 0 < len(read_flight(recorder.path).outputs) < len(STEPS)


def test_numpy_numbers_and_nan_are_logged(tmp_path):
    inputs, outputs = STEPS[1]
    estimate = replace(outputs.estimate, pull_n=math.nan, pose=Pose(np.float64(0.25), math.nan, 0.0))
    flight = read_flight(write_log(tmp_path / "a.mcap", [(inputs, replace(outputs, estimate=estimate))]))
    found = flight.outputs[0].estimate
    assert found.pose.azimuth == 0.25 and math.isnan(found.pose.elevation) and math.isnan(found.pull_n)
    assert found.innovation is None and flight.outputs[0].setpoint == outputs.setpoint


def test_only_accepted_tracks_count_as_flown(tmp_path):
    a, b = (Track(name, [0.0], [0.0], [0.3], [0.0]) for name in "ab")
    commands = Command("1", Action.FLY, a), Command("2", Action.FLY, b)
    step = step_at(0.0, commands=commands, answers=(Answer("1", "not hovering"), Answer("2")))
    assert read_flight(write_log(tmp_path / "a.mcap", [step])).tracks == [b]


def test_a_later_format_is_refused_with_the_cure(tmp_path):
    writer = Writer(str(tmp_path / "a.mcap"))
    writer.start()
    writer.add_metadata("kitepilot", {"format": "2"})
    writer.finish()
    with pytest.raises(InputError, match="Upgrade"):
        read_flight(tmp_path / "a.mcap")


def film(path, fault_s=None, seen=True, **options):
    recorder = open_recorder(path, **options)
    for t_s in (i / 10 for i in range(200)):
        recorder.frame(frame_at(t_s), sighting_at(t_s) if seen else Sighting(t_s), None)
        recorder.step(*step_at(t_s, events=(Event(t_s, "line_broken", "", fault=True),) * (t_s == fault_s)))
    recorder.close()
    return list(read_flight(path).frames())


def test_the_ten_seconds_before_a_fault_keep_the_kite_pixel_for_pixel(tmp_path):
    frames = film(tmp_path / "a.mcap", fault_s=15.0)
    times_s = [logged.frame.t_s for logged in frames]
    assert times_s[-101:] == [i / 10 for i in range(50, 151)] and times_s[0] > 3
    for (t_s, image), sighting, _ in frames:
        x, y = np.mean(sighting.outline_px, axis=0).astype(int)
        kite = np.s_[y - 30 : y + 30, x - 40 : x + 40]
        assert np.array_equal(image[kite], frame_at(t_s).image[kite])


def test_whole_frames_are_kept_of_a_kite_never_seen(tmp_path):
    assert len(film(tmp_path / "a.mcap", fault_s=15.0, seen=False)) > 10


def test_frames_are_logged_only_for_a_fault_or_on_request(tmp_path):
    assert film(tmp_path / "a.mcap") == []
    assert len(film(tmp_path / "b.mcap", fault_s=15.0, all_frames=True)) == 200


def test_a_log_from_before_the_missions_remarks_opens(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.delitem(TOPICS, Remarks)
        path = write_log(tmp_path / "a.mcap", STEPS)
    assert read_flight(path).remarks == Remarks() and len(read_flight(path).outputs) == len(STEPS)
