"""Walkers and plain characters that shove crates."""

import copy
import gc
import threading

import numpy as np
import pytest

from tests.support.cargo import EAST, ORIGIN, created, each_order
from tests.support.files.game_files import everything
from tests.support.scenes import CRATE, floor_world, run_steps
from voxelcollide.world import MINECRAFT, Character, Entities, Input


def shoved(places, order=1, rate=20, **components):
    """How far each has gone after two seconds."""
    entities = Entities(floor_world(), rate=rate)
    ids = created(entities, places, order, **CRATE | components)
    entities.set_inputs(entities.create((-0.8, 0, 0), profile=MINECRAFT), **EAST)
    run_steps(entities, 2)
    return entities.get_positions(ids)[:, 0] - np.array(places)[:, 0]


@each_order
@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("count", range(2, 7))
def test_a_walker_shoves_a_row_of_up_to_four_with_their_loads(order, rate, count):
    alone = shoved([ORIGIN], rate=rate)[0]
    assert alone == pytest.approx(2, abs=0.15)
    gone = shoved([(x, y, 0) for x in range(count) for y in (0, 1)], order, rate)
    assert gone == pytest.approx([alone * (count <= 4)] * 2 * count, abs=1e-6)


def test_a_crate_that_is_not_pushable_stops_a_row():
    assert shoved([(x, 0, 0) for x in range(3)], pushable=[True, False, True]) == pytest.approx([0, 0, 0], abs=1e-6)


def test_a_walker_shoves_both_crates_that_it_leans_on_in_any_order():
    gone = [shoved([(0, 0, -0.45), (0, 0, 0.55)], order).tolist() for order in (1, -1)]
    assert gone[0] == gone[1]
    assert min(gone[0]) > 0.8


def test_opposite_shoves_cancel():
    entities = Entities(floor_world())
    crate = entities.create(ORIGIN, **CRATE)
    entities.set_inputs(entities.create_many([(-1, 0, 0), (1, 0, 0)], profile=MINECRAFT), forward=1, yaw=[-90, 90])
    run_steps(entities, 1)
    assert entities.get(crate).position == ORIGIN


def shove_plainly(entities, player, ticks=40, call=lambda player: player.tick(Input(**EAST))):
    for _ in range(ticks):
        call(player)
        entities.step()


@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("is_advanced", [False, True])
def test_a_plain_character_shoves_a_sleeping_crate_as_a_walker_does(rate, is_advanced):
    entities = Entities(floor_world(), rate=rate)
    crate, player = (
        entities.create(ORIGIN, **CRATE),
        Character(entities.world, (-0.8, 0, 0), profile=MINECRAFT.at_rate(rate)),
    )
    run_steps(entities, 1)
    keys = Input(**EAST)
    shove_plainly(entities, player, 2 * rate, lambda p: p.advance(1 / rate, keys) if is_advanced else p.tick(keys))
    assert entities.get(crate).position.x == pytest.approx(shoved([ORIGIN], rate=rate)[0], abs=0.06)


@pytest.mark.parametrize("components", [{"pushable": False}, {"frozen": True}])
def test_a_plain_character_leaves_other_crates_alone(components):
    entities = Entities(floor_world())
    crate, player = entities.create(ORIGIN, **CRATE | components), Character(entities.world, (-0.8, 0, 0))
    shove_plainly(entities, player)
    assert (entities.get(crate).position, entities.get(crate).velocity) == (ORIGIN, ORIGIN)


def test_a_plain_shove_is_rolled_back_and_reaches_only_the_entities_of_its_world():
    entities = Entities(world := floor_world())
    crate, player = entities.create(ORIGIN, **CRATE), Character(world, (-0.8, 0, 0))
    apart, revision = copy.deepcopy(entities), entities.revision
    for _ in range(3):
        player.tick(Input(**EAST))
    assert entities.revision > revision
    assert (entities.get(crate).velocity.x > 0, apart.get(crate).velocity.x) == (True, 0)
    saved, ends = (world.snapshot(), entities.snapshot(), player.state), []
    for _ in range(2):
        shove_plainly(entities, player)
        ends.append((everything(entities), player.state))
        world.restore(saved[0])
        entities.restore(saved[1])
        player.state = saved[2]
    assert ends[0] == ends[1]
    del entities
    gc.collect()
    player.tick(Input(**EAST))
    assert world.solids == ()


@pytest.mark.slow
def test_a_plain_character_shoves_while_another_thread_steps():
    entities = Entities(floor_world(reach=200))
    crate, player = entities.create(ORIGIN, **CRATE), Character(entities.world, (-0.8, 0, 0))
    is_done = threading.Event()

    def press():
        while not is_done.is_set():
            player.teleport(entities.get(crate).position - (0.85, 0, 0))
            for _ in range(3):
                player.tick(Input(**EAST))

    def step():
        while entities.get(crate).position.x < 0.5:
            entities.step()
        is_done.set()

    threads = [threading.Thread(target=each, daemon=True) for each in (press, step)]
    for thread in threads:
        thread.start()
    assert is_done.wait(120)
    for thread in threads:
        thread.join()
