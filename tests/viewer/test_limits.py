"""Playing at each face, edge and corner of the coordinate limit."""

import itertools
import math
import random

import pytest

from tests.support.viewer.playing import tap, wait
from voxelcollide import AABB, Vec3, rotation_matrix
from voxelcollide.viewer import Game
from voxelcollide.viewer._play.composer import FrameComposer
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.paths import PathOverlay
from voxelcollide.viewer._play.play import Play
from voxelcollide.world import Entities, World

pytestmark = pytest.mark.slow

LIMIT = 2**25
SIDES = [side for side in itertools.product((-1, 0, 1), repeat=3) if any(side)]
LOOKS = [(45, 30), (135, -30), (225, 30), (315, -30), (0, 90), (180, -90), (90, 5)]
GAPS = 0, 0.4, 1.7, 3
GROUNDS = ["nothing", "blocks", "rails", "streamed", "solids", "ship", "far_ship", "cart"]


def at_the_limit(side, ground, gap, *, as_entity):
    """The player is `gap` from the limit, in a cube of 4 x 4 x 4 cells whose outer faces are the limit's."""
    low = Vec3(*({-1: -LIMIT, 0: -2, 1: LIMIT - 4}[sign] for sign in side))
    feet = Vec3(*(sign * (LIMIT - gap) for sign in side))
    world = World(streamed=ground == "streamed")
    entities = Entities(world)
    if ground == "streamed":
        world.set_loaded((int(feet.x - side[0]) // 16, int(feet.z - side[2]) // 16))
    if ground in ("blocks", "rails", "streamed", "cart"):
        world.fill(low + (0, 1, 0), low + (3, 3, 3), "rail" if ground == "rails" else "vine")
        world.fill(low, low + (3, 0, 3), "water" if ground == "streamed" else "stone")
    if ground == "solids":
        box = AABB((-1, -1, -1), (1, 1, 1))
        world.add_box(box, low + (2, 2, 2), rotation=rotation_matrix((0, 1, 0), 30))
        world.add_mesh(box.to_triangles(), low + (1, 1, 1))
    if ground == "ship":
        blocks, corner = World(), Vec3(*(at // 16 * 16 for at in low))
        blocks.fill(low - corner, low - corner + (3, 0, 3), "stone")
        world.add_blocks(blocks, corner - side)  # a ship's chunks must keep a block away
    if ground == "far_ship":  # it is at the limit of its own coordinates, and so is the mesh
        blocks, feet = World(), Vec3(*side) * (2 - gap)
        blocks.fill(low, low + (3, 0, 3), "stone")
        world.add_blocks(blocks, -low - (2, 2, 2))
        world.add_mesh(AABB(low, low + (4, 1, 4)).to_triangles(), -low - (2, 3, 2))
    if ground == "cart":
        entities.create(feet, kind="minecart")
    player = entities.create(feet, kind="player") if as_entity else None
    play = Play(world, entities, Options(position=feet, player=player, debug=True, view_distance=16))
    play.controls.captured = True
    return play


def use_everything(play):
    game, composer = Game(play), FrameComposer(play)
    for game.third_person, (game.yaw, game.pitch) in itertools.product((False, True), LOOKS):
        tap(play, "mouse_right", "mouse_middle", "mouse_right", "q", "mouse_left", "w", "space")
        wait(play, 1)
        assert game.aim.length() == pytest.approx(1)
        composer.compose((64, 64), 0.01, budget=0)
        PathOverlay(play)._start_search().result()
    tap(play, "r")
    wait(play, 20)
    composer.compose((64, 64), 0.01, budget=math.inf)


@pytest.mark.parametrize("side", SIDES, ids=str)
def test_nothing_that_a_player_does_at_the_limit_raises(side):
    """Each side takes a sample of the cases."""
    cases = list(itertools.product(GROUNDS, GAPS, (False, True)))
    for ground, gap, as_entity in random.Random(SIDES.index(side)).sample(cases, 4):
        use_everything(at_the_limit(side, ground, gap, as_entity=as_entity))


def test_a_block_beyond_the_limit_is_refused_with_a_notice():
    world = World()
    world.set_block((0, LIMIT - 1, 0), "stone")
    play = Play(world, None, Options(position=Vec3(0.5, LIMIT, 0.5), pitch=90, flying=True))
    play.controls.captured = True
    tap(play, "mouse_right")
    assert (play.notice[:12], play.saver.has_edits) == ("Not changed:", False)
    tap(play, "mouse_left")
    assert world.get_block((0, LIMIT - 1, 0)) == "air"
