import cv2
import numpy as np
import pytest

from kitepilot.errors import InputError
from kitepilot.messages import Attitude, Pose
from kitepilot.model.sail import spar_ends
from kitepilot.rig import Rig
from kitepilot.rig.kite import Kite
from kitepilot.sim.camera import RenderedCamera
from kitepilot.sim.render.canvas import Canvas
from kitepilot.sim.render.revolution import SLEEVE_WIDTH_M
from kitepilot.sim.scenery import Scenery
from kitepilot.vision.lens import Lens, default_lens
from kitepilot.vision.mount import MountedCamera

RIG = Rig()
STILL = np.zeros((4, 3))
ORDINARY = Lens(
    643, 401, np.array([[450.0, 0, 320], [0, 450, 200], [0, 0, 1]]), np.array([-0.1, 0, 0, 0]), False
)


def ends_at(azimuth=0.1, elevation=0.6, roll=0.3, pitch=0.3):
    return spar_ends(RIG.kite, Pose(azimuth, elevation, roll), Attitude(0, pitch, pitch), 25.0)


def camera_with(rig=RIG, lens=ORDINARY, seed=1, **scenery):
    return RenderedCamera(rig, lens, Scenery(**scenery), np.random.default_rng(seed))


@pytest.fixture
def silhouette(tmp_path):
    """Makes a function that gives how much of each pixel a kite as dark as its sleeve covers."""

    def make(lens=ORDINARY, **scenery):
        cv2.imwrite(str(tmp_path / "sky.png"), np.full((8, 8, 3), 250, np.uint8))
        rig = Rig(kite=Kite(colors=("#1a1a1c",), bow_m=0))
        camera = camera_with(rig, lens, sky_photo=str(tmp_path / "sky.png"), noise=0, sun=0, **scenery)

        def cover(ends, velocities=STILL):
            empty = camera.expose(0, ends, STILL, show_kite=False)[..., 0].astype(float)
            return (empty - camera.expose(0, ends, velocities)[..., 0]) / (250 - 21)

        return cover

    return make


def centre_px(cover):
    moments = cv2.moments(cover)
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"]


def true_outline_px(ends, lens):
    """Square to the line, so that the sleeve lies flat in the sail."""
    kite, middle = RIG.kite, ends[:2].mean(axis=0)
    axes = np.array([(ends[1] - ends[0]) / kite.spar_spacing_m, (ends[2] - ends[0]) / kite.height_m])
    tip, spar, half = kite.span_m / 2, kite.spar_spacing_m / 2, SLEEVE_WIDTH_M / 2
    side = [
        (tip, -half),
        (tip, half),
        (tip - half * (tip - spar) / kite.height_m, half),
        (spar, kite.height_m),
    ]
    corners = np.array([*side, (0, kite.center_depth_m), *[(-u, v) for u, v in side[::-1]]])
    dense = np.linspace(corners, np.roll(corners, -1, axis=0), 20, axis=1).reshape(-1, 2)
    return MountedCamera(RIG.camera, lens).project(middle + dense @ axes)


@pytest.mark.parametrize("lens", [ORDINARY, default_lens()], ids=["ordinary", "fisheye"])
def test_the_kite_has_its_true_area_and_centre_to_a_hundredth_of_a_pixel(silhouette, lens):
    cover, rng = silhouette(lens), np.random.default_rng(5)
    for roll in [0, 0, np.pi / 2, *rng.uniform(-3, 3, 7)]:
        ends = ends_at(rng.uniform(-0.3, 0.3), rng.uniform(0.45, 0.8), roll, pitch=0)
        outline, seen = true_outline_px(ends, lens).astype(np.float32), cover(ends)
        assert centre_px(seen) == pytest.approx(centre_px(outline), abs=0.01)
        assert seen.sum() == pytest.approx(cv2.contourArea(outline), rel=0.005)


def test_motion_smears_the_kite_about_its_place_at_mid_exposure(silhouette):
    cover, ends = silhouette(exposure_s=0.02), ends_at(0, roll=0)
    sharp, smeared = cover(ends), cover(ends, np.tile([0, 25.0, 0], (4, 1)))
    assert centre_px(smeared) == pytest.approx(centre_px(sharp), abs=0.02)
    spread = [cv2.moments(each)["mu20"] / each.sum() for each in (sharp, smeared)]
    assert np.sqrt(12 * (spread[1] - spread[0])) == pytest.approx(450 * 0.5 / 25.3, rel=0.05)


def test_a_kite_leaves_no_trail_and_noise_is_fresh_and_of_its_stated_size():
    quiet, noisy = camera_with(noise=0, sun=0), camera_with(noise=4, sun=0)
    empty = quiet.expose(0, ends_at(), STILL, show_kite=False).copy()
    for azimuth in np.linspace(-1.2, 1.2, 40):  # in at one edge and out at the other
        quiet.expose(0, ends_at(azimuth), STILL)
    assert (quiet.expose(0, ends_at(), STILL, show_kite=False) == empty).all()
    clean = quiet.expose(0, ends_at(), STILL).astype(float)
    on_kite = (clean != empty).any(axis=2) & (clean > 12).all(axis=2)
    first, second = (noisy.expose(0, ends_at(), STILL) - clean for _ in range(2))
    assert (first.std(), first[on_kite].std()) == pytest.approx((4, 4), rel=0.1)
    assert abs(np.corrcoef(first[on_kite].ravel(), second[on_kite].ravel())[0, 1]) < 0.15


def test_a_seed_repeats_exactly():
    busy = {"birds": 3, "other_kites": 2, "walkers": 2, "shake_deg": 0.1, "pattern": "any"}
    pictures = [camera_with(seed=seed, **busy).expose(3, ends_at(), STILL) for seed in (1, 1, 2)]
    assert (pictures[0] == pictures[1]).all()
    assert (pictures[0] != pictures[2]).mean() > 0.5


def test_clouds_drift_and_the_land_stays():
    camera = camera_with(lens=default_lens(), noise=0)
    early, late = (camera.expose(t_s, ends_at(), STILL, show_kite=False).astype(int) for t_s in (0, 60))
    assert abs(early - late)[:500].mean() > 3
    assert (early == late)[-50:].all()


def test_the_horizon_is_where_the_lens_puts_it():
    picture = camera_with(lens=default_lens(), noise=0, clouds=0, backdrop="beach").expose(
        0, ends_at(), STILL
    )
    sky, sand = MountedCamera(RIG.camera, default_lens()).project(np.array([[1e3, 500, -10], [1e3, 500, 30]]))
    (sky_b, _, sky_r), (sand_b, _, sand_r) = (picture[round(y), round(x)] for x, y in (sky, sand))
    assert sky_b > sky_r
    assert sand_b < sand_r


HARSH = {
    "birds": 8,
    "other_kites": 8,
    "walkers": 8,
    "second_revolution": "same_colors",
    "pattern": "patchwork",
    "backlit": 1,
    "bow_m": 0.4,
    "hidden": 0.3,
    "defocus_px": 2,
    "jpeg_quality": 30,
    "shake_deg": 0.3,
    "sun_deg": (0, 40),
}


def test_each_hardship_shows_in_the_picture():
    def picture(**scenery):
        return (
            camera_with(lens=default_lens(), noise=0, **scenery).expose(0.5, ends_at(0.9), STILL).astype(int)
        )

    plain = picture()
    for name, value in HARSH.items():
        assert (abs(picture(**{name: value}) - plain) > 15).sum() > 20, name


def test_a_kite_behind_the_camera_or_nowhere_paints_nothing():
    camera = camera_with(noise=0)
    empty = camera.expose(0, ends_at(), STILL, show_kite=False).copy()
    for ends in (ends_at(np.pi, -0.6), ends_at(1.9, 0.1), np.full((4, 3), np.nan)):
        assert (camera.expose(0, ends, STILL) == empty).all()


def test_an_unreadable_sky_photo_is_refused(tmp_path):
    with pytest.raises(InputError, match="sky_photo"):
        camera_with(sky_photo=str(tmp_path / "gone.jpg"))


def test_defocus_is_a_gaussian_blur():
    corners, quads = (
        np.array([[20.3, 15.1], [40.2, 18.6], [37.7, 33.4], [18.5, 30.9]]),
        np.array([[0, 1, 2, 3]]),
    )
    images = []
    for defocus_px in (0.0, 1.3):
        canvas = Canvas(64, 48, 0.0, defocus_px, np.random.default_rng(0))
        canvas.paint(corners, np.zeros((4, 2)), quads, np.array([[250.0, 120.0, 60.0, 1.0]]))
        images.append(canvas.image.astype(np.float32))
    assert images[0].max() == 250
    assert np.abs(cv2.GaussianBlur(images[0], (9, 9), 1.3) - images[1]).max() < 1
