"""Compiled functions and classes behave as the Python that they are written in."""

import abc
import copy
import dataclasses
import gc
import inspect
import os
import pickle
import subprocess
import sys
import threading
import weakref
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from tests.support.compiled.calls import BOX, Caller
from tests.support.compiled.kernel_mode import CHECKED, INTERPRETED
from tests.support.interrupts import in_another_thread, interrupt_after
from tests.support.scenes import BODY, floor_world
from voxelcollide import Vec3
from voxelcollide.world import MINECRAFT, Character, Entities, Input, Navigator, World, look_angles
from voxelcollide.world._storage.storage import Storage
from voxelcollide.world._world import storage_of

pytestmark = pytest.mark.skipif(INTERPRETED, reason="nothing is compiled")


@pytest.mark.parametrize("seed", range(3))
def test_results_and_errors_are_those_of_plain_python(seed):
    program = f"from tests.support.compiled.calls import Caller; print(*Caller({seed}, 0.03).play(400), sep='\\n')"
    variables = os.environ | {"VOXELCOLLIDE_KERNELS": "python"}
    plain = subprocess.check_output([sys.executable, "-c", program], env=variables, cwd=Path(__file__).parent.parent)
    compiled = list(Caller(seed, 0.03).play(400))
    assert compiled == plain.decode().splitlines()
    assert 30 < sum("Error(" in line for line in compiled) < 200


def test_calls_leak_nothing_even_when_they_raise():
    def blocks_after(seed):
        for _ in Caller(seed, 0.03).play(3000):
            pass
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()  # which fill slowly with names
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(0), blocks_after(0)
    assert blocks_after(0) - before[1] < 20


@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [
        ((BODY,), {}),
        ((BODY, 1, 2, 3), {}),
        ((BODY, 1, 2), {"edge": True}),
        ((BODY, 1, 2), {"body": BODY}),
        ((), {"motion": 1}),
    ],
)
def test_a_wrong_call_gets_pythons_own_message(arguments, keywords):
    messages = []
    for method in World.move, World.move.__wrapped__:
        with pytest.raises(TypeError, match=r"^World\.move\(\)") as error:
            method(World(), *arguments, **keywords)
        messages.append(str(error.value))
    assert messages[0] == messages[1]


def test_keywords_may_be_made_at_run_time():
    keywords = {"".join(["for", "ward"]): 1, "".join(["ya", "w"]): 3}
    assert Input(**keywords) == Input(forward=1, yaw=3) != Input()
    assert World.move.__call__(floor_world(), **{"body": BODY, "position": (0, 1, 0), "motion": (0, -2, 0)}).on_ground


def test_signatures_and_docstrings_stay():
    assert inspect.signature(World().raycast).parameters["passable"].default is False
    assert str(inspect.signature(Character.tick).parameters["input"].annotation) == "Input"
    assert list(inspect.signature(Input).parameters)[:2] == ["forward", "left"]
    assert (look_angles.__name__, Entities.get.__qualname__) == ("look_angles", "Entities.get")
    assert inspect.getdoc(Character.position).startswith("The centre of its feet")
    assert inspect.getdoc(Character.hit_wall).startswith("Whether a wall")


def test_functions_and_results_pickle_and_copy():
    world = floor_world()
    entities = Entities(world)
    mob = entities.create((0, 0, 0), profile=MINECRAFT)
    results = [entities.get(mob), Input(yaw=3), world.raycast((0.5, 1, 0.5), (0, -1, 0), 9), look_angles, World.move]
    for clone in copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value)):
        assert list(map(clone, results)) == results
        assert clone(world.get_block)((0, -1, 0)) == "stone"
        assert clone(entities.get_status([mob])).pose.tolist() == ["standing"]
    for result in results[:3]:
        assert vars(result) == {each.name: getattr(result, each.name) for each in dataclasses.fields(result)}
        assert dataclasses.replace(result) == result
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(result, dataclasses.fields(result)[0].name, 1)


def test_a_result_is_a_copy():
    entities = Entities(floor_world())
    mob = entities.create((0, 3, 0), profile=MINECRAFT)
    entity, status = entities.get(mob), entities.get_status(mob)
    for _ in range(20):
        entities.step()
    entities.configure(mob, profile=None, collider=BOX)
    assert (entity.position, entity.profile, entity.collider, status.on_ground) == ((0, 3, 0), MINECRAFT, None, False)


class Hero(Character, abc.ABC):
    def __init__(self, world, name):
        super().__init__(world, (0, 0, 0))
        self.name = name

    def tick(self, input=None):
        super().tick(Input(forward=1))


class Level(World, dict):
    pass


def test_subclasses_override_extend_and_pickle():
    level = Level()
    level.fill((-3, -1, -3), (3, -1, 3), "stone")
    hero = Hero(level, "ada")
    hero.tick()
    twin = pickle.loads(pickle.dumps(hero))
    assert (type(twin), type(twin.world), twin.name, twin.state) == (Hero, Level, "ada", hero.state)
    assert twin.position.z > 0


def test_a_cycle_through_native_fields_is_collected():
    level = Level()
    level["hero"] = Character(level, (0, 0, 0))
    alive = weakref.ref(level["hero"])
    del level
    gc.collect()
    assert alive() is None


def test_a_wrong_or_unfinished_self_raises():
    for call in lambda: Character.tick(None), lambda: Character.position.fget(World()), lambda: Vec3.length("abc"):
        with pytest.raises((TypeError, ValueError)):
            call()
    for call in Character.__new__(Character).tick, Entities.__new__(Entities).step:
        with pytest.raises(AttributeError):
            call()


def test_a_single_call_waits_for_the_lock_and_frees_it_after_an_error():
    world, seen = floor_world(), []
    asking = threading.Thread(target=lambda: seen.append(world.get_block((0, 0, 0))))
    with storage_of(world).lock:
        world.set_block((0, 0, 0), "dirt")
        asking.start()
        asking.join(0.05)
        world.set_block((0, 0, 0), "ice")
    asking.join()
    with pytest.raises(ValueError, match="unknown"):
        world.set_block((0, 0, 0), "no such block")
    assert seen == [in_another_thread(lambda: world.get_block((0, 0, 0)))] == ["ice"]


@pytest.mark.parametrize("count", [20, 2000])
def test_no_single_call_is_lost_beside_another_threads_steps(count):
    entities, done = Entities(), threading.Event()
    ids = entities.create_many(np.zeros((count, 3)), velocity=(1, 0, 0)).tolist()
    stepping = threading.Thread(target=lambda: [entities.step() for _ in iter(done.is_set, True)])
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    stepping.start()
    try:
        for turn in range(1, 2000):
            entity = ids[turn % count]
            entities.set_positions(entity, (0, turn, 0))
            entities.destroy(entities.create((0, 0, 0)))
            assert entities.get(entity).position.y == turn
    finally:
        done.set()
        stepping.join()
        sys.setswitchinterval(interval)
    assert entities.ids.tolist() == ids


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a timer")
def test_ctrl_c_stops_a_very_long_advance_and_undoes_it():
    player = Character(floor_world(), (0, 0, 0))
    state = player.state
    assert interrupt_after(0.01, lambda: player.advance(1e9, max_ticks=10**30))
    assert player.state == state


class Wrapper:
    def __init__(self, target):
        self.target = target

    __class__ = property(lambda self: type(self.target))

    def __getattr__(self, name):
        return getattr(self.target, name)


@pytest.mark.parametrize("proxy", [weakref.proxy, Wrapper])
def test_a_proxy_serves_as_what_it_stands_for(proxy):
    def play(wrap):
        world, keys = floor_world(), Input(forward=1, yaw=90)
        player, entities = Character(wrap(world), (0, 0, 0)), Entities(world)
        mob = entities.create((3, 0, 3), profile=MINECRAFT)
        path = Navigator(world).find_path((0, 0, 0), (5, 0, 0))
        player.tick(wrap(keys))
        player.advance(0.2, wrap(keys))
        entities.set_inputs(mob, wrap(keys))
        return player.state, path.steer(wrap(player)), entities.get(mob)

    assert play(proxy) == play(lambda same: same)


def test_a_mock_is_no_native_object():
    world = floor_world()
    with pytest.raises(TypeError, match="must be of type Character"):
        Navigator(world).find_path((0, 0, 0), (5, 0, 0)).steer(mock.Mock(spec=Character))
    with pytest.raises(TypeError, match="input must be of type Input"):
        Character(world, (0, 0, 0)).tick(mock.Mock(spec=Input))


def test_methods_serve_as_weak_handlers_and_as_specs():
    player = Character(floor_world(), (0, 5, 0), velocity=(0, -1, 0))
    handler = weakref.WeakMethod(player.tick)
    handler()()
    with mock.patch.object(Character, "tick", autospec=True, side_effect=Character.tick) as spy:
        player.tick()
    spy.assert_called_once_with(player)
    assert player.position.y < 3
    assert inspect.getfullargspec(World.move).kwonlydefaults == {"edge_guard": False, "exclude": None}
    with pytest.raises(TypeError, match="direction"):
        mock.create_autospec(World, instance=True).raycast(1)


def test_misuse_of_a_native_class_is_named():
    class Forgetful(Character):
        def __init__(self):
            pass

    with pytest.raises(AttributeError, match=r"super\(\).__init__"):
        Forgetful().tick()
    with pytest.raises(TypeError, match="self must be of type Character, not Input"):
        Character.tick(Input())


def test_negating_a_vector_keeps_its_integers():
    assert repr(-Vec3(1, 0, 3)) == "Vec3(x=-1, y=0, z=-3)"


@pytest.mark.parametrize(("reach", "takes_a_view"), [(10, False), (1000, True)])
def test_a_few_long_moves_or_rays_go_the_way_that_frees_the_gil(reach, takes_a_view):
    world, starts = floor_world(), [(0, 1, 0)] * 10
    with mock.patch.object(Storage, "view", autospec=True, side_effect=Storage.view) as view:
        world.move_many(BODY, starts, (reach, 0, 0))
        world.raycast_many(starts, (1, 0, 0), reach)
    assert view.call_count == 2 * takes_a_view


@pytest.mark.skipif(CHECKED, reason="Python checks the arguments of each kernel")
def test_a_plain_small_step_calls_no_python():
    world = floor_world()
    entities, called = Entities(world), []
    world.add_box(BOX, (0, 0, 3))
    entities.create_many([(0, 0, 0), (0.2, 0, 0)], profile=MINECRAFT)
    entities.create((5, 50, 0), collider=BOX, dynamic=True)
    entities.create((9, 50, 0), projectile=True, gravity=0.01)
    for _ in range(3):
        entities.step()
    sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame.f_code.co_name))
    entities.step()
    sys.setprofile(None)
    assert called == []
