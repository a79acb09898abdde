"""Writes the log, apart from the others so that a slow disk delays nobody."""

import time
from contextlib import closing
from itertools import islice
from pathlib import Path

from kitepilot.errors import InputError
from kitepilot.logs.recorder import FLUSH_PERIOD_S, Recorder
from kitepilot.runtime.realtime import topics
from kitepilot.runtime.realtime.post import Post
from kitepilot.runtime.realtime.processes import CONTROL, WINCH

POLL_S = 0.02
CLIPS_PER_ROUND = 20  # on a computer too slow for all frames, some are dropped and the steps are not


def run(post: Post) -> None:
    plan, path = post.plan, Path(post.plan.log_path)
    try:
        recorder = Recorder(
            path, plan.rig, post.lens, claimed=True, all_frames=plan.all_frames, notes=plan.notes
        )
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Make room, or name another folder with --out."
        ) from error
    with closing(recorder):
        stepped = _record(post, recorder)
    if not stepped:
        path.unlink()


def _record(post: Post, recorder: Recorder) -> bool:
    steps, clips, truths = (
        post.bus.reader(topics.STEPS),
        post.bus.reader(topics.CLIPS),
        post.bus.reader(topics.TRUTHS),
    )
    remarks = post.bus.reader(topics.REMARKS)
    control, winch = post.pulse(CONTROL), post.pulse(WINCH)
    post.ready()
    synced_s, stepped, control_was_alive = post.now_s(), False, False
    last_round = False
    while True:
        t_s = post.now_s()
        control_is_alive = control.alive(t_s)
        for clip in islice(clips.unread(), CLIPS_PER_ROUND):
            recorder.clip(clip)
        for truth in truths.unread():
            recorder.truth(truth)
        for remark in remarks.unread():
            recorder.remarks(remark)
        for step in steps.unread():
            recorder.step(step.inputs, step.outputs)
            stepped = True
            post.heart.beat(post.now_s(), "disk_full" if recorder.failed else "")
        if control_was_alive and not control_is_alive and not post.dismissed():
            recorder.keep_frames()  # a fault that control cannot report
        control_was_alive = control_is_alive
        if t_s - synced_s >= FLUSH_PERIOD_S:
            synced_s = t_s
            recorder.sync()
        post.heart.beat(t_s, "disk_full" if recorder.failed else "")
        if last_round:
            return stepped
        last_round = post.dismissed() and not control_is_alive and not winch.alive(t_s)
        time.sleep(POLL_S)
