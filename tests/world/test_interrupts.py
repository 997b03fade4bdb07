"""Every change to a World, an Entities or a Character happens whole or not at all, whatever cuts it short."""

import os
import pickle
import random
import signal
import sys
import threading
import time
from functools import partial

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.interrupts import fail_at, in_another_thread, interrupt_after
from tests.support.scenes import BODY, floor_world, strip
from voxelcollide.world import MINECRAFT, Character, Entities, Input, Navigator, World, load
from voxelcollide.world._world import storage_of

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")]

BOX = vc.AABB((0, 0, 0), (1, 1, 1))
IDS = np.random.default_rng(0).integers(0, 3, (20, 2, 20))
LOW, HIGH = np.array([-4, -1, -4]), np.array([20, 1, 20])
CELLS = np.indices(HIGH - LOW + 1).reshape(3, -1).T + LOW
CRATE = {"collider": BOX, "dynamic": True, "solid": True, "gravity": 0.1}
POINTS = 40  # of each call, for each way of cutting it short


class Game:
    def __init__(self):
        self.world, self.streamed = floor_world(reach=4), World(streamed=True)
        self.world.set_block((1, 0, 1), "dirt")
        self.world.set_block((18, 0, 18), "dirt")
        self.lift = self.world.add_box(BOX, (0, 5, 0))
        self.entities = Entities(self.world)
        self.walkers = self.entities.create_many([(3, 0, 3), (3.2, 0, 3), (0.5, 6, 0.5)], profile=MINECRAFT)
        self.arrow = self.entities.create((0, 0.2, -3), projectile=True, velocity=(0, -1, 0))
        self.entities.create((9, 9, 9), collider=BOX, velocity=(0.5, 0, 0))
        self.crate = self.entities.create((-9, 1, 3), **CRATE)
        self.saved_world = self.world.snapshot()
        self.world.set_block((3, 0, 0), "dirt")
        self.player, self.view = Character(self.world, (-2, 0, -2)), self.entities.character(self.walkers[1])
        self.saved, self.state = self.entities.snapshot(), self.player.state
        self.entities.set_inputs(self.walkers, forward=1)
        self.player.tick(Input(forward=1))
        self.view.advance(0.07)

    def observed(self):
        """All that can be seen of it, now and after one more tick. It also checks that Python and the kernels agree."""
        world, entities = self.world, self.entities
        ids, names = world.get_blocks(LOW, HIGH)
        assert (world.overlaps_many(CELLS + 0.4, CELLS + 0.6) == (ids.ravel() > 0)).all()
        for solid in world.solids:
            assert world.raycast(solid.bounds.center + (0, 0.6, 0), (0, -1, 0), 1).solid is solid or solid.id > 3
        assert len(entities) == len(entities.ids)
        seen = [ids.tobytes(), names, world.chunks(), world.revision, world.spawn, repr(world.solids)]
        seen.append([block.name for block in storage_of(world).palette().types])
        seen += [self.streamed.loaded_columns().tolist(), self.streamed.is_loaded((0, 0, 0)), self.streamed.revision]
        for _ in range(2):
            seen += [[entities.get(entity) for entity in entities], entities.poll_events().began.tolist()]
            seen += [(each.profile, each.state) for each in (self.player, self.view)]
            seen.append(entities.create((0, 30, 0)))
            entities.step()
            self.player.tick()
        return seen


def beside_a_batch(game):
    view = storage_of(game.world).view()
    game.world.fill((0, 0, 0), (17, 0, 3), "glass")
    assert len(view.chunks) == 6


def moving_and_asking(game):
    game.world.move_solid(game.lift, (0.5, 0, 0))
    game.world.move_many(BODY, np.zeros((600, 3)), (0, -1, 0), threads=2)


CHANGES = {
    "World.set_block": lambda g: g.world.set_block((2, 0, 1), "dirt"),
    "World.set_block of a new type in a new chunk": lambda g: g.world.set_block((17, 0, 1), "ice"),
    "World.set_block that empties a chunk": lambda g: g.world.set_block((18, 0, 18), "air"),
    "World.fill": lambda g: g.world.fill((-4, 1, -4), (70, 1, 70), "glass"),
    "World.fill beside a batch": beside_a_batch,
    "World.set_blocks": lambda g: g.world.set_blocks((0, 0, 0), IDS, ["air", "stone", "ice"]),
    "World.set_block_many in place": lambda g: g.world.set_block_many([(2, 0, 1), (17, 0, 17)], 0, ["dirt"]),
    "World.set_block_many": lambda g: g.world.set_block_many([(2, 0, 1), (18, 0, 18)], [0, 1], ["dirt", "air"]),
    "World.set_loaded": lambda g: g.streamed.set_loaded([(0, 0), (1, 0)]),
    "World.define_block": lambda g: g.world.define_block("spring", bounce=1),
    "World.spawn": lambda g: setattr(g.world, "spawn", (1, 2, 3)),
    "World.add_box": lambda g: g.world.add_box(BOX, (0, 9, 0)),
    "World.add_mesh": lambda g: g.world.add_mesh(strip((0, 9), (1, 9))),
    "World.add_shape": lambda g: g.world.add_shape(vc.Sphere((0, 9, 0), 0.5), resolution=4),
    "World.move_solid": lambda g: g.world.move_solid(g.lift, (0.5, 0, 0)),
    "World.move_solid and a batch": moving_and_asking,
    "World.place_solid": lambda g: g.world.place_solid(g.lift, position=(0.5, 5, 0), rotation=np.diag([-1, 1, -1])),
    "World.remove_solid": lambda g: g.world.remove_solid(g.lift),
    "World.restore": lambda g: g.world.restore(g.saved_world),
    "Entities.create of a solid": lambda g: g.entities.create((-9, 3, 3), **CRATE),
    "Entities.destroy of a solid": lambda g: g.entities.destroy(g.crate),
    "load into": lambda g: load("annex.vcw", into=g.world),
    "Entities.create": lambda g: g.entities.create((0, 0, 0), collider=vc.Sphere((0, 0, 0), 1)),
    "Entities.create from a template": lambda g: g.entities.create((0, 9, 0), collider=BOX, velocity=(0, 1, 0)),
    "Entities.knock_back": lambda g: g.entities.knock_back(g.walkers, (1, 0, 0)),
    "Entities.teleport of a walker": lambda g: g.entities.teleport(g.walkers[0], (0.5, 6, 0.5)),
    "Entities.create_many": lambda g: g.entities.create_many(IDS[:, 0, :3], profile=MINECRAFT.replace(width=1)),
    "Entities.configure": lambda g: g.entities.configure(g.walkers[::2], profile=None, collider=BOX, layer=2),
    "Entities.destroy": lambda g: g.entities.destroy([g.arrow, g.walkers[0]]),
    "Entities.set_positions": lambda g: g.entities.set_positions(g.walkers, (0.5, 6, 0.5)),
    "Entities.set_positions of a crate": lambda g: g.entities.set_positions(g.crate, (-9, 5, 3)),
    "Entities.teleport": lambda g: g.entities.teleport([g.crate, *g.walkers[1:]], [(-9, 5, 3), (-9, 6, 3), (0, 6, 0)]),
    "Entities.copy_states": lambda g: g.entities.copy_states(g.walkers, g.walkers[[1, 2, 0]]),
    "Entities.rate": lambda g: setattr(g.entities, "rate", 60),
    "Entities.set_velocities": lambda g: g.entities.set_velocities(g.walkers, (0, 1, 0)),
    "Entities.set_inputs": lambda g: g.entities.set_inputs(g.walkers, yaw=90, jump=True),
    "Entities.follow": lambda g: g.entities.follow(g.walkers, Navigator(g.world).flow_field((0, 0, 0), max_distance=5)),
    "Entities.step": lambda g: g.entities.step(),
    "Entities.poll_events": lambda g: g.entities.poll_events(),
    "Entities.restore": lambda g: g.entities.restore(g.saved),
}
CHARACTER_CHANGES = {
    "tick": lambda g, c: c.tick(Input(forward=1, jump=True)),
    "advance": lambda g, c: c.advance(0.17, Input(forward=1)),
    "move": lambda g, c: c.move((0.1, 0, 0)),
    "teleport": lambda g, c: c.teleport((0.5, 6, 0.5)),
    "position": lambda g, c: setattr(c, "position", (0.5, 6, 0.5)),
    "velocity": lambda g, c: setattr(c, "velocity", (0, 1, 0)),
    "state": lambda g, c: setattr(c, "state", g.state),
    "profile": lambda g, c: setattr(c, "profile", MINECRAFT.replace(height=1)),
    "flying": lambda g, c: setattr(c, "flying", True),
}
for _name, _change in CHARACTER_CHANGES.items():
    CHANGES[f"Character.{_name}"] = lambda g, change=_change: change(g, g.player)
    CHANGES[f"Character.{_name} of a walker"] = lambda g, change=_change: change(g, g.view)
each_change = pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)


@pytest.fixture(autouse=True)
def _annex(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    annex = World()
    annex.fill((10, 0, 10), (17, 1, 12), "glass")
    annex.add_box(BOX, (0, 12, 0))
    annex.save("annex.vcw")


def outcomes(change):
    changed = Game()
    change(changed)
    before, after = Game().observed(), changed.observed()
    assert before != after
    return before, after


@each_change
def test_running_out_of_memory(change):
    before, after = outcomes(change)
    last = fail_at(0, partial(change, Game()))
    ending = range(max(last - POINTS, 1), last + 1, 3)  # where a change takes effect
    found = []
    for point in {1, *ending, last, *random.Random(0).sample(range(1, last + 1), min(POINTS // 2, last))}:
        game = Game()
        fail_at(point, partial(change, game))
        found.append(in_another_thread(game.observed))
        assert found[-1] in (before, after), point
    assert before in found
    assert after in found


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs a timer")
@each_change
def test_ctrl_c(change):
    allowed, chance, game = outcomes(change), random.Random(0), Game()
    start = time.perf_counter()
    change(game)
    longest, interrupted = time.perf_counter() - start, 0
    for _ in range(10 * POINTS):
        game = Game()
        if interrupt_after(chance.uniform(1e-6, longest), partial(change, game)):
            assert in_another_thread(game.observed) in allowed
            interrupted += 1
        else:
            longest *= 0.9
        if interrupted == POINTS // 4:
            return
    pytest.fail("the timer hardly ever struck during the call")


def test_chunks_never_sees_half_a_fill():
    world, done, seen = World(), threading.Event(), []

    def edit():
        while not done.is_set():
            for block in "stone", "air":
                world.fill((0, 0, 0), (511, 0, 511), block)

    thread = threading.Thread(target=edit)
    thread.start()
    deadline = time.monotonic() + 60
    while (len(seen) < 30 or len(set(seen)) < 2) and time.monotonic() < deadline:
        time.sleep(0.001)
        seen.append(len(world.chunks()))
    done.set()
    thread.join()
    assert set(seen) == {0, 1024}


def test_a_view_and_a_pickle_in_the_making_keep_the_world_as_it_was():
    world = World()
    world.set_block((0, 0, 0), "stone")
    world.set_block((1, 0, 0), "stone")
    view = storage_of(world).view()
    world.set_block((2, 0, 0), "stone")
    world.set_block((3, 0, 0), "stone")
    assert view.chunks[0, 0, 0].sum() == 2
    del view
    state, twin = world.__getstate__(), World.__new__(World)
    world.set_block((4, 0, 0), "stone")
    twin.__setstate__(state)
    twin.set_block((0, 0, 0), "air")
    assert (twin.block_counts(), pickle.loads(pickle.dumps(world)).block_counts()) == ({"stone": 3}, {"stone": 5})


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ["World.fill", "World.move_solid and a batch", "Entities.step"])
def test_a_child_forked_in_the_middle_of_a_change_sees_it_whole_or_not_at_all(name):
    change = CHANGES[name]
    allowed = outcomes(change)
    last = min(fail_at(0, partial(change, Game())) for _ in range(3))  # collecting garbage adds calls to a run
    for point in last // 4, last // 2, last - 30, last - 10:
        game, reached, forked, events = Game(), threading.Event(), threading.Event(), iter(range(last * 9))

        def pause(*_, point=point, reached=reached, forked=forked, events=events):
            if next(events) == point:
                reached.set()
                forked.wait()

        def run(game=game, pause=pause, reached=reached):
            sys.setprofile(pause)
            change(game)
            reached.set()  # a batch makes fewer calls here if its other thread takes more of the work

        thread = threading.Thread(target=run)
        thread.start()
        assert reached.wait(60)
        if not (child := os.fork()):
            signal.alarm(30)
            try:
                os._exit(int(game.observed() not in allowed))
            finally:
                os._exit(2)
        forked.set()
        thread.join()
        assert os.waitpid(child, 0)[1] == 0
