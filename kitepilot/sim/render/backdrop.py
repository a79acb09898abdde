"""Sky, clouds, sun and land as one camera sees them."""

import math
from pathlib import Path

import cv2
import numpy as np

from kitepilot.errors import InputError
from kitepilot.messages import Floats, Image
from kitepilot.model.frames import line_from_earth
from kitepilot.model.ground import Terrain
from kitepilot.rig import Rig
from kitepilot.sim.render import land
from kitepilot.sim.render.land import Texture
from kitepilot.sim.scenery import Scenery
from kitepilot.vision.mount import MountedCamera

COARSE_PX = 4  # the sky is smooth, so it is worked out on a grid this coarse
REDRAW_S = 1.0  # clouds drift about a pixel in this time
CLOUD_CELLS = 512
CLOUD_DRIFT_CELLS_S = 0.3
ZENITH_BGR, HORIZON_BGR = np.array([[205, 135, 80], [232, 208, 184]], np.float32)
SUN_TINT = np.array([0.6, 0.9, 1], np.float32)


class Backdrop:
    def __init__(self, rig: Rig, camera: MountedCamera, scenery: Scenery, rng: np.random.Generator) -> None:
        self._size = camera.lens.width, camera.lens.height
        sun_deg = rng.uniform((-180, 15), (180, 65))
        sun = line_from_earth(*np.radians(scenery.sun_deg or sun_deg))[0]
        self.sunlight: Floats = scenery.sun * sun
        rays = self._coarse_rays(camera)
        self._lay_land(rig, rays, land.panorama(scenery.backdrop, rng))
        self._lay_sky(rays, sun, scenery, rng)
        self._drawn_s = 0.0
        self._photo = self._read_photo(scenery.sky_photo) if scenery.sky_photo else None
        self._picture = self._draw()

    def picture(self, t_s: float) -> Image:
        """The same array for as long as nothing in it has moved."""
        if self._photo is None and not 0 <= t_s - self._drawn_s < REDRAW_S:
            self._drawn_s = t_s - t_s % REDRAW_S
            self._picture = self._draw()
        return self._picture

    def _coarse_rays(self, camera: MountedCamera) -> Texture:
        axes = [
            (np.arange(cells := math.ceil(size / COARSE_PX)) + 0.5) * size / cells - 0.5
            for size in self._size
        ]
        pixels = np.stack(np.meshgrid(*axes), axis=-1)
        return np.nan_to_num(camera.rays(pixels)).reshape(*pixels.shape[:2], 3).astype(np.float32)

    def _lay_land(self, rig: Rig, rays: Texture, panorama: Texture) -> None:
        """Keeps only the rows of the picture that have land in them."""
        azimuth = np.arctan2(rays[..., 1], rays[..., 0])
        around, terrain = np.linspace(-math.pi, math.pi, 73), Terrain(rig)
        rise = [(terrain.ground_m(each) + rig.winch.height_m) / rig.lines.length_m for each in around]
        elevation = np.arcsin(np.clip(-rays[..., 2], -1, 1)) - np.interp(azimuth, around, rise)
        cells = (
            cv2.resize(each.astype(np.float32), self._size)
            for each in ((azimuth + math.pi) / land.CELL, (land.TOP - elevation) / land.CELL)
        )
        columns, rows = cells
        self._land_top = int(np.argmax(np.r_[rows.max(axis=1)[:-1] > 0, True]))
        columns, rows = columns[self._land_top :], np.maximum(rows[self._land_top :], 0)
        near_rows = land.ROWS // 3  # nearer ground repeats the panorama's lowest rows
        rows = np.where(rows < land.ROWS - 1, rows, land.ROWS - 1 - (rows - land.ROWS + 1) % near_rows)
        panorama[..., :3] *= panorama[..., 3:]
        panorama[..., 3] = 255 * (1 - panorama[..., 3])
        seen = cv2.remap(
            cv2.convertScaleAbs(panorama), columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP
        )
        self._land = np.ascontiguousarray(seen[..., :3])
        self._sky_share = cv2.cvtColor(seen[..., 3], cv2.COLOR_GRAY2BGR)

    def _lay_sky(self, rays: Texture, sun: Floats, scenery: Scenery, rng: np.random.Generator) -> None:
        up = np.clip(-rays[..., 2:], 0, 1)
        self._sky = cv2.convertScaleAbs(ZENITH_BGR + (HORIZON_BGR - ZENITH_BGR) * (1 - up) ** 3)
        off_sun = np.arccos(np.clip(rays @ sun.astype(np.float32), -1, 1))
        glare = 500 * np.exp(-((off_sun / 0.035) ** 2)) + 110 * np.exp(-off_sun / 0.17)
        self._glare = cv2.convertScaleAbs(scenery.sun * glare[..., None] * SUN_TINT)

        # A flat layer, bent down to the horizon.
        self._cloud_cells = [130 * rays[..., axis] / (up[..., 0] + 0.3) for axis in (0, 1)]
        heading = rng.uniform(-0.5, 0.5)
        self._drift_cells_s = -CLOUD_DRIFT_CELLS_S * math.cos(heading), CLOUD_DRIFT_CELLS_S * heading
        density = land.mottle(CLOUD_CELLS, CLOUD_CELLS, 130, rng, slope=1.8)
        depth = density - np.quantile(density[::4, ::4], 1 - scenery.clouds).astype(np.float32)
        opacity = np.clip(1.6 * depth + 0.2, 0, 1) * (scenery.clouds > 0)
        shade = opacity * (245 - 32 * np.clip(depth - 0.5, 0, 2.5))
        self._clouds = cv2.convertScaleAbs(
            np.dstack([shade, 0.98 * shade, 0.96 * shade, 255 * (1 - opacity)])
        )

    def _read_photo(self, path: str) -> Image:
        photo = cv2.imread(path) if Path(path).is_file() else None
        if photo is None:
            raise InputError(f"{path}: sky_photo cannot be read as a picture; give a JPEG or PNG file")
        return np.asarray(cv2.resize(photo, self._size, interpolation=cv2.INTER_AREA), np.uint8)

    def _draw(self) -> Image:
        picture = self._draw_sky() if self._photo is None else self._photo
        low = picture[self._land_top :]
        cv2.add(cv2.multiply(low, self._sky_share, scale=1 / 255), self._land, dst=low)
        return picture

    def _draw_sky(self) -> Image:
        ahead, right = (
            _wrapped(cells + np.float32(speed * self._drawn_s % CLOUD_CELLS))
            for cells, speed in zip(self._cloud_cells, self._drift_cells_s, strict=True)
        )
        clouds = cv2.remap(self._clouds, ahead, right, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        clear = cv2.cvtColor(cv2.extractChannel(clouds, 3), cv2.COLOR_GRAY2BGR)
        sky = cv2.add(cv2.multiply(self._sky, clear, scale=1 / 255), cv2.cvtColor(clouds, cv2.COLOR_BGRA2BGR))
        return np.asarray(cv2.resize(cv2.add(sky, self._glare), self._size), np.uint8)


def _wrapped(cells: Texture) -> Texture:
    """OpenCV would wrap them itself, but takes three times as long."""
    return np.asarray(cells - CLOUD_CELLS * np.floor(cells / CLOUD_CELLS))
