"""Vision's CPU time and errors on rendered frames, beside threshold-and-contour and OpenCV's CSRT.

For CSRT: python -m venv .venv-bench && .venv-bench/bin/pip install opencv-contrib-python-headless
"""

import json
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT))

from kitepilot.messages import Frame, Pose, Sighting  # noqa: E402
from kitepilot.model.frames import direction_angles, line_from_earth  # noqa: E402
from kitepilot.model.sail import pose_of  # noqa: E402
from kitepilot.runtime.track_video import PoseTracker, track_frames  # noqa: E402
from kitepilot.vision.mount import MountedCamera  # noqa: E402
from tests.vision.scenes import HARSH, PERIOD_S, Scene, errors_deg, noise, rms  # noqa: E402

CSRT_PYTHON = ROOT / ".venv-bench/bin/python"
TIMES_S = np.arange(1.2, 4.2, PERIOD_S).tolist()
WINDOW_PX = 48


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def report(label, scene, results):
    """Returns the median time."""
    seconds = [spent_s for spent_s, _ in results]
    errors = np.array([errors_deg(seen, scene.path(seen.t_s)[0]) for _, seen in results])
    total, jitter = rms(errors), noise(errors)
    print(
        f"{label:28}{1e3 * np.median(seconds):7.2f}{1e3 * np.mean(seconds):7.2f}"
        f"{np.isnan(errors[:, 0]).sum():8}"
        f"{np.hypot(*total[:2]):10.4f}{np.hypot(*jitter[:2]):8.4f}"
        + ("       -      -" if label == "CSRT" else f"{total[2]:8.2f}{jitter[2]:7.2f}")
    )
    return np.median(seconds)


def ours(scene, frames):
    vision = scene.vision()
    scene.fly(vision, 0, TIMES_S[0])
    # Copied first, as a camera's driver does, so that the pixels are as fresh as in flight.
    return [timed(vision.step, Frame(t_s, image.copy()), scene.hint(t_s)) for t_s, image in frames]


def hinted_pixel(scene, camera, t_s):
    return camera.project(scene.range_m * line_from_earth(*scene.path(t_s)[0])[:1])[0]


def threshold_and_contour(scene, camera, frame):
    """Given the true place, and the true way up, neither of which it could tell by itself."""
    corner = hinted_pixel(scene, camera, frame.t_s).astype(int) - WINDOW_PX
    window = frame.image[corner[1] : corner[1] + 2 * WINDOW_PX, corner[0] : corner[0] + 2 * WINDOW_PX]
    unlike = cv2.absdiff(window, np.full_like(window, np.median(window[::4, ::4], axis=(0, 1)))).max(axis=2)
    mask = cv2.threshold(unlike, 0, 255, cv2.THRESH_OTSU)[1]
    contour = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    box = cv2.boxPoints(cv2.minAreaRect(contour)) + corner
    sides = [box[[i - 1, i]] for i in range(4)]
    poses = [pose_of(camera.points_at(np.vstack([side, side]), scene.range_m)) for side in sides]
    longer = sorted(range(4), key=lambda i: np.linalg.norm(sides[i][1] - sides[i][0]))[2:]
    true_roll = scene.path(frame.t_s)[0].roll
    return Sighting(frame.t_s, max((poses[i] for i in longer), key=lambda p: math.cos(p.roll - true_roll)))


def csrt(scene, camera, frames):
    outline = np.array(scene.vision().step(frames[0], None).outline_px, np.float32)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "frames.npy", [frame.image for frame in frames])
        script = Path(__file__).with_name("csrt.py")
        output = subprocess.check_output([CSRT_PYTHON, script, path, json.dumps(cv2.boundingRect(outline))])
    for frame, (spent_s, centre) in zip(frames, json.loads(output), strict=True):
        pose = centre and Pose(*direction_angles(camera.points_at(np.array([centre]), scene.range_m)[0]), 0.0)
        yield spent_s, Sighting(frame.t_s, pose)


def compare(scene):
    camera = MountedCamera(scene.rig.camera, scene.lens)
    frames = [Frame(t_s, scene.flying(t_s).image.copy()) for t_s in TIMES_S]
    ours_s = report("kitepilot", scene, ours(scene, frames))
    report("threshold and contour", scene, [timed(threshold_and_contour, scene, camera, f) for f in frames])
    if CSRT_PYTHON.exists():
        csrt_s = report("CSRT", scene, list(csrt(scene, camera, frames)))
        print(f"kitepilot is {csrt_s / ours_s:.0f} times as fast as CSRT")
    else:
        print("CSRT: skipped, as there is no .venv-bench with opencv-contrib-python-headless")


def searching():
    scene = Scene(birds=6, other_kites=3)
    vision = scene.vision()
    seconds = [timed(vision.step, scene.flying(t_s, show_kite=False), None)[0] for t_s in TIMES_S[:60]]
    print(f"whole-frame search: median {1e3 * np.median(seconds):.1f} ms, most {1e3 * max(seconds):.1f}")


def track_command(scene):
    for count in (20, 200):
        frames = (("", scene.flying(1 + index * PERIOD_S)) for index in range(count))
        with tempfile.TemporaryDirectory() as folder:
            paths = (Path(folder) / "t.csv", Path(folder) / "t.avi")
            spent_s, _ = timed(track_frames, frames, PoseTracker(scene.rig, scene.lens), *paths, 60)
        print(f"rendering, tracking and filming {count} frames: {spent_s:.2f} s")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print(f"warm-up: {timed(Scene().vision().warm_up)[0]:.1f} s")
    print(f"{'':28}{'ms a frame':>14}{'':8}{'position, deg':>18}{'roll, deg':>15}")
    print(f"{'':28}{'median':>7}{'mean':>7}{'unseen':>8}{'RMS':>10}{'noise':>8}{'RMS':>8}{'noise':>7}")
    compare(Scene())
    for name, settings in {**HARSH, "shake of 0.15 deg": {"shake_deg": 0.15}}.items():
        harsh = Scene(**settings)
        report(name, harsh, ours(harsh, map(harsh.flying, TIMES_S)))
    searching()
    track_command(Scene())
