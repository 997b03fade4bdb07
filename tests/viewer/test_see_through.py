"""Triggers, and colors with an alpha. Run as a module, this draws the pictures that the tests compare."""

import numpy as np
import pytest

from tests.support.viewer.playing import start, tap, wait
from tests.support.viewer.rig import Desktop
from tests.support.viewer.screen import Screen
from voxelcollide import AABB, Vec3
from voxelcollide.viewer import Game
from voxelcollide.viewer._gl.display import prepare_display
from voxelcollide.viewer._play.composer import FrameComposer
from voxelcollide.viewer._render.models import see_through

BOX = AABB((-1, 0, -1), (1, 2, 1))
SHEET = np.array([[(-9, -9, 0), (9, -9, 0), (0, 9, 0)]])
CENTER = 100, 160


def figures(play):
    return FrameComposer(play).compose((640, 360), 0.01, budget=0).figures


def alphas(play):
    return [alpha for batch in figures(play) for alpha in batch.instances["tint"][:, 3].tolist()]


def test_a_bare_trigger_shows_only_in_the_collision_overlay():
    play = start()
    play.entities.create((0, 0, 5), collider=BOX, trigger=True)
    wait(play, 1)
    assert alphas(play) == []
    tap(play, "f3")
    assert alphas(play) == [0x40]


@pytest.mark.parametrize("own", ["color", "model", "kind"])
def test_a_trigger_with_a_color_or_a_model_is_drawn(own):
    play = start()
    trigger = play.entities.create((0, 0, 5), collider=BOX, trigger=True, kind="tnt" if own == "kind" else None)
    wait(play, 1)
    if own == "color":
        Game(play).set_color(trigger, "#ff0000")
    elif own == "model":
        Game(play).set_model(trigger, SHEET)
    assert alphas(play) == [255]


def test_what_is_see_through_is_blended_farthest_first():
    play = start()
    for z, alpha, shape in (3, 1, BOX), (7, 2, BOX), (5, 255, BOX), (9, 3, None):
        Game(play).set_color(play.entities.create((0, 0, z), collider=shape), (9, 9, 9, alpha))
    wait(play, 1)
    batches = see_through(figures(play), Vec3(0, 0, 0))
    assert [batch.instances["tint"][:, 3].tolist() for batch in batches] == [[3], [2, 1]]


def draw_all():
    """A sheet stands between the eye and an opaque green box, which was made after it."""
    prepare_display(offscreen=True)
    play = start(position=Vec3(0, 0, 0), hud=False)
    game, screen = Game(play), Screen(play)
    sheet = play.entities.create((0, 1, 3))
    game.set_color(play.entities.create((0, 0, 6), collider=BOX), "#00ff00")
    aside = np.concatenate([SHEET, SHEET * 0.05 + (1.5, 0, 0)])
    results = {}
    for name, triangles, colors, color in (
        ("none", SHEET[:0], None, "#ffffff"),
        ("opaque", SHEET, None, "#ff0000"),
        ("invisible", SHEET, None, "#ff000000"),
        ("set_color", SHEET, None, "#ff000080"),
        ("set_model", SHEET, (255, 0, 0, 128), "#ffffff"),
        ("mixed", aside, ["#ff000080", "#0000ff"], "#ffffff"),
    ):
        game.set_model(sheet, triangles, colors=colors)
        game.set_color(sheet, color)
        wait(play, 1)
        play.seconds = 0
        results[name] = screen.draw().astype(int)
        results[f"{name}, shadow"] = (screen.maps()[1] < 2**16 - 1).sum()
    np.savez("pictures.npz", **results)


@pytest.mark.slow
def test_an_alpha_blends_and_casts_no_shadow(tmp_path):
    desktop = Desktop(tmp_path)
    try:
        result = desktop.python(__file__, cwd=tmp_path)
    finally:
        desktop.close()
    assert result.returncode == 0, result.stderr
    with np.load(tmp_path / "pictures.npz") as saved:
        pictures = dict(saved)
    assert np.array_equal(pictures["invisible"], pictures["none"])
    halfway = (pictures["none"][CENTER] + pictures["opaque"][CENTER]) / 2
    assert min(halfway[:2]) > 60
    for name in "set_color", "set_model", "mixed":
        assert pictures[name][CENTER] == pytest.approx(halfway, abs=2)
    none, tinted, painted, mixed, opaque = (
        pictures[f"{name}, shadow"] for name in ("none", "set_color", "set_model", "mixed", "opaque")
    )
    assert none == tinted == painted < mixed < opaque / 2


if __name__ == "__main__":
    draw_all()
