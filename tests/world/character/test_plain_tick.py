"""The shortcut for plain ticks gives what the general tick gives, to the bit, and its sines are Minecraft's."""

import math

import numpy as np
import pytest

pytest.importorskip("numba", reason="the soak needs numba")

from scripts.soak.moves import without_shortcuts
from tests.support.scenes import FAR, strip
from voxelcollide import AABB
from voxelcollide.kernels.character.sines import STEPS_PER_RADIAN, sine_and_cosine
from voxelcollide.world import MINECRAFT, Character, Entities, Input, World

pytestmark = pytest.mark.slow

REACH, COUNT, TICKS = 18, 300, 60
GROUNDS = {
    "cubes": ["stone"],
    "footings": ["ice", "blue_ice", "slime_block", "mud_cube", "trampoline", "belt", "thicket", "ghost"],
    "shapes": ["oak_slab", "oak_fence", "red_bed", "soul_sand", "honey_block", "water", "cobweb", "ladder", "ramp"],
}
PROFILES = {
    "player": MINECRAFT,
    "climber": MINECRAFT.replace(step_height=1, width=0.9),
    "feeble": MINECRAFT.replace(speed=0.004, air_acceleration=0.002, gravity=0.002),
    "tiny": MINECRAFT.replace(width=0.1, height=0.2, step_height=0),
}


def rough_world(ground, rng, center):
    """Steps of one block and a few ceilings, across the borders of chunks."""
    world = World()
    world.define_block("mud_cube", speed_factor=0.5, jump_factor=0.7)
    world.define_block("trampoline", bounce=0.8)
    world.define_block("belt", surface_velocity=(0.05, 0, 0))
    world.define_block("thicket", boxes=[], speed_factor=0.8, jump_factor=0)
    world.define_block("ghost", layer=2)
    world.define_block("ramp", triangles=np.add(strip((0, 0), (1, 1), (1, 0), half_width=0.5), (0, 0, 0.5)))
    share = np.array([1, 1, 0.2, 0.02, 0.02, 0.03])[:, None]
    world.set_blocks(center + (-REACH, -3, -REACH), rng.random((2 * REACH, 6, 2 * REACH)) < share, ["air", "dirt"])
    for cell in rng.integers((-REACH, -2, -REACH), (REACH, 0, REACH), (250, 3)):
        world.set_block(center + cell, rng.choice(GROUNDS[ground]))
    return world


def starts(rng, center):
    """A third are on seams, where two cubes are equally near."""
    feet = rng.uniform((-REACH, -1, -REACH), (REACH, 2, REACH), (COUNT, 3))
    feet[::3] = (2 * feet[::3]).round() / 2
    return center + feet


def random_keys(rng):
    jump, sprint, sneak, use_item = rng.random((4, COUNT)) < [[0.3], [0.3], [0.05], [0.1]]
    yaw = np.where(rng.random(COUNT) < 0.4, 45.0 * rng.integers(-8, 8, COUNT), rng.uniform(-720, 720, COUNT))
    forward, left = rng.choice([1, 1, 1, 0, 0, -1, 0.3, 0.001], COUNT), rng.choice([0, 0, 0, 0, 1, -0.5], COUNT)
    return {
        "forward": forward,
        "left": left,
        "yaw": yaw,
        "jump": jump,
        "sprint": sprint,
        "sneak": sneak,
        "use_item": use_item,
    }


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("has_lift", [False, True])
def test_a_crowd_and_its_characters(ground, profile, has_lift):
    rng, center = np.random.default_rng(len(ground + profile)), np.array([FAR, 0, -FAR]) * has_lift
    world, feet = rough_world(ground, rng, center), starts(rng, center)
    lift = world.add_box(AABB((-2, -2, -2), (2, -0.5, 2)), center, material="ladder") if has_lift else None
    quick, general = Entities(world), Entities(world)
    for crowd in quick, general:
        ids = crowd.create_many(feet, profile=PROFILES[profile], mask=0)
        crowd.create(center + (0, 9, 0))
        pushed = crowd.create_many(feet, profile=PROFILES[profile])
    characters = [Character(world, place, profile=PROFILES[profile]) for place in feet[:20]]
    for tick in range(TICKS):
        if tick % 10 == 0:
            keys = random_keys(rng)
            for crowd in quick, general:
                crowd.set_inputs(ids, **keys)
                crowd.set_inputs(pushed, **keys)
        if lift and tick % 20 < 10:
            world.move_solid(lift, (0.1, 0.03, 0))
        quick.step()
        with without_shortcuts(world):
            general.step()
        for part in ids, pushed:
            assert everything_of(quick, part) == everything_of(general, part), tick
        for index, character in enumerate(characters):
            character.tick(Input(**{name: column[index].item() for name, column in keys.items()}))
            assert character.position == general.get(ids[index]).position, tick
    assert all(quick.character(each).state == general.character(each).state for each in ids.tolist())


def everything_of(crowd, ids):
    columns = crowd.get_positions(ids), crowd.get_velocities(ids), *vars(crowd.get_status(ids)).values()
    return [np.asarray(column).tolist() for column in columns]


def test_every_sine_is_that_of_minecrafts_table():
    table = [float(np.float32(math.sin(index / STEPS_PER_RADIAN))) for index in range(65536)]
    far = np.random.default_rng(0).uniform(-1e7, 1e7, 2000).tolist()
    for angle in (steps / STEPS_PER_RADIAN for steps in [*np.arange(-20000.5, 65536).tolist(), *range(-9, 9), *far]):
        steps = angle * STEPS_PER_RADIAN
        assert sine_and_cosine(angle) == (table[int(steps) & 65535], table[int(steps + 16384) & 65535])
