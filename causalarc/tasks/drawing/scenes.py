"""Draws a scene of ACRE: shaded solids, on the machine or on the bare floor."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from causalarc.grids.checks import Array
from causalarc.problems.subjects import COLORS, Scene, Thing
from causalarc.scms.keyed import Pick

WIDTH, HEIGHT = 480, 360
_SIDE, _FINE = 100, 3  # a solid's square in pixels, and how many times finer it is shaded
_FLOOR = (205, 205, 205)
_BOARD = {"on": ((255, 190, 225), (255, 90, 180)), "off": ((160, 140, 150), (105, 88, 98))}  # its top and its rim
_LAMP = np.array([-0.45, 0.6, 0.66])
_TILT = 0.42  # the sine of the angle at which the camera looks down


def draw_scene(scene: Scene, pick: Pick) -> Image.Image:
    """No object hides another."""
    image = Image.new("RGB", (WIDTH, HEIGHT), _FLOOR)
    if scene.light:
        top, rim = _BOARD[scene.light]
        ImageDraw.Draw(image).rounded_rectangle((8, 8, WIDTH - 9, HEIGHT - 9), 18, top, rim, 8)
    columns, rows = (3, 2) if len(scene.things) <= 6 else (4, 3)
    across, down = (WIDTH - 40) // columns, (HEIGHT - 40) // rows
    for thing, place in zip(scene.things, pick.several(range(columns * rows), len(scene.things)), strict=True):
        x = 20 + place % columns * across + pick.between(0, across - _SIDE)
        y = 20 + place // columns * down + pick.between(0, down - _SIDE)
        image.paste(_solid(thing), (x, y), _solid(thing))
    return image


@cache
def _solid(thing: Thing) -> Image.Image:
    steps = np.linspace(-1, 1, _SIDE * _FINE)
    x, y = np.meshgrid(steps, -steps)
    inside, normals = {"cube": _cube, "cylinder": _cylinder, "sphere": _sphere}[thing.shape](x, y)
    lit = np.clip(normals @ _LAMP, 0, 1)[..., None]
    color = np.array(COLORS[thing.color], float)
    shaded = color * (0.68 + 0.36 * lit)
    if thing.material == "metal":
        # Bands of light and dark. A flat face would mirror one tone, so they also move with the place on it.
        sweep = 0.8 * normals[..., 0] - 0.7 * normals[..., 1] + 0.9 * x - 0.5 * y
        if thing.shape == "sphere":
            sweep = 0.95 * np.arccos(np.clip(normals @ _LAMP, -1, 1)) ** 1.4 - 0.7
        elif thing.shape == "cylinder":
            sweep = np.where(normals[..., 1] > 0.5, sweep, 1.5 * normals[..., 0])
        shaded = color * (0.8 + 0.32 * np.cos(4.2 * (sweep + 0.7)))[..., None]
        glint = np.exp(-(((sweep + 0.7) / 0.13) ** 2)) + 0.55 * np.exp(-(((sweep - 0.85) / 0.08) ** 2))
        shaded += (255 - shaded) * np.clip(glint, 0, 1)[..., None]
    # A dark line wherever the surface ends or bends sharply.
    surface = np.dstack([normals * inside[..., None], inside])
    edge = sum(np.abs(surface - np.roll(surface, 2, axis)).sum(2) for axis in (0, 1)) > 0.6
    shaded[edge] = color * 0.35
    pixels = np.dstack([shaded.clip(0, 255), 255 * (inside | edge)]).astype(np.uint8)
    return Image.fromarray(pixels).reduce(_FINE)


def _sphere(x: Array, y: Array) -> tuple[Array, Array]:
    x, y = x / 0.8, y / 0.8
    return x**2 + y**2 <= 1, np.dstack([x, y, np.sqrt(np.clip(1 - x**2 - y**2, 0, 1))])


def _cylinder(x: Array, y: Array) -> tuple[Array, Array]:
    radius, half = 0.62, 0.6
    x = x / radius
    depth = np.sqrt(np.clip(1 - x**2, 0, 1))
    bulge = radius * _TILT * depth
    normals = np.dstack([x, -_TILT * depth, depth])
    normals[y >= half - bulge] = (0, 0.9, _TILT)
    return (np.abs(x) <= 1) & (np.abs(y) <= half + bulge), normals


def _cube(x: Array, y: Array) -> tuple[Array, Array]:
    half_width, half = 0.82, 0.52
    bulge = _TILT * (half_width - np.abs(x))
    normals = np.dstack([0.7 * np.sign(x), np.full_like(x, -0.3), np.full_like(x, 0.65)])
    normals[y >= half - bulge] = (0, 0.9, _TILT)
    return (np.abs(x) <= half_width) & (np.abs(y) <= half + bulge), normals
