"""What is done for one entity or a few gives what the general way does."""

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.compiled.calls import BOX, KINDS, Caller, shown
from tests.support.scenes import floor_world
from voxelcollide.world import MINECRAFT, Entities, Input
from voxelcollide.world._entities.collisions import FEW
from voxelcollide.world._entities.entities import table_of

pytestmark = pytest.mark.slow


def rows_of(entities):
    return {name: array.tobytes() for name, array in table_of(entities).contents().rows.arrays.items()}


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_a_small_step_is_that_of_a_large_crowd(seed, threads):
    def play(bystanders):
        rng, world = np.random.default_rng(seed), floor_world()
        entities, lift = Entities(world), world.add_box(BOX, (0, 0, 0))
        ids = [
            entities.create(rng.uniform((-2, 0, -2), 2), velocity=rng.normal(0, 0.2, 3), **kind) for kind in KINDS * 6
        ]
        entities.create_many(np.full((bystanders, 3), 900))
        view = entities.character(ids[0])
        for tick in range(60):
            world.move_solid(lift, (0.05 * (tick % 20 < 10), 0, 0))
            view.tick(Input(forward=1, yaw=tick * 9))
            impacts = entities.step(threads=threads)
            yield shown([impacts, entities.poll_events(), entities.get_positions(ids), entities.get_status(ids)])

    assert list(play(0)) == list(play(5 * FEW))


def test_a_query_finds_the_same_with_and_without_the_grid():
    rng, entities = np.random.default_rng(0), Entities()
    shapes = [BOX, vc.Sphere((0, 0, 0), 0.5), vc.AABB((-5, 0, -1), (5, 1, 1)), None]
    ids = entities.create_many(rng.integers(-8, 8, (200, 3)), collider=shapes * 50, layer=rng.integers(1, 4, 200))
    entities.destroy(ids[::7])
    table, found = table_of(entities), 0

    def ask(place, way):
        options = {"mask": 1, "exclude": ids[9:1:-1]}
        return [
            entities.overlapping(vc.Sphere(place, 2), **options),
            entities.nearest(place, 3, **options),
            entities.raycast(place, way, 9, **options),
            entities.sweep(BOX.translated(place), way * 3, **options),
        ]

    for place, way in zip(rng.integers(-18, 18, (300, 3)) / 2, rng.choice([-1, 0.5, 1, 2], (300, 3)), strict=True):
        entities.set_positions(ids[1], entities.get_positions(ids[1]))
        scanned = ask(place, way)
        assert table.index is None
        entities.nearest(np.zeros((200, 3)), 1)
        assert table.index is not None
        assert shown(ask(place, way)) == shown(scanned)
        found += scanned[2] is not None
    assert found > 50


def test_entities_from_a_template_are_those_of_create_many():
    def play(create):
        rng, world = np.random.default_rng(0), floor_world()
        entities, lift = Entities(world), world.add_box(BOX)
        entities.poll_events()
        for turn in range(300):
            kind = KINDS[turn % len(KINDS)]
            owner = {"owner": turn % 3 or None} if "projectile" in kind else {}
            entity = create(entities, rng.uniform(-9, 9, 3), velocity=rng.normal(0, 0.1, 3), **kind, **owner)
            if turn % 5:
                entities.destroy(entity)
            if turn % 4 == 0:
                world.move_solid(lift, (0.1, 0, 0))
            if turn % 9 == 0:
                entities.step()
            if turn == 150:
                entities.rate = 40
            yield rows_of(entities)

    assert list(play(Entities.create)) == list(play(lambda own, place, **more: own.create_many([place], **more)[0]))


@pytest.mark.parametrize(
    "wrong", [{"layer": 1.0}, {"layer": True}, {"owner": 1}, {"owner": -1}, {"velocity": (0, 1e9, 0)}, {"owner": 1.5}]
)
def test_a_template_lets_nothing_wrong_through(wrong):
    entities = Entities()
    for right in {}, {"layer": 1}, {"owner": 0}, {"owner": None}:
        entities.create((0, 0, 0), **right)
    with pytest.raises((TypeError, ValueError), match=next(iter(wrong))):
        entities.create((0, 0, 0), **wrong)
    assert len(entities) == 4


def test_packing_the_rows_disturbs_no_sleeper_and_no_view():
    def play(passers_by):
        entities, living = Entities(floor_world()), []
        for number in range(8):
            entities.destroy([entities.create((0, 50, 0), collider=BOX, dynamic=True) for _ in range(passers_by)])
            living.append(entities.create((number - 4, 0, 0), collider=BOX, dynamic=True))
            living.append(entities.create((number - 4, 0, 2), profile=MINECRAFT))
            view = entities.character(living[1]) if number == 0 else view  # noqa: F821
            for _ in range(4):
                view.advance(0.06, Input(left=0.2))
                entities.step()
            yield shown([entities.get_positions(living), entities.get_status(living), view.eye])
        assert table_of(entities).columns.count < 100

    assert list(play(0)) == list(play(30))


@pytest.mark.parametrize("seed", range(4))
def test_a_call_that_raises_changes_nothing(seed):
    caller, errors = Caller(seed, 0.1), 0
    before = rows_of(caller.entities), caller.world.revision, caller.player.state
    for line in caller.play(1000):
        after = rows_of(caller.entities), caller.world.revision, caller.player.state
        errors += "Error(" in line
        assert after == before or "Error(" not in line
        before = after
    assert errors > 100


def test_what_create_does_is_independent_of_earlier_calls():
    entities = Entities()
    entities.create((0, 0, 0), layer=(1,))
    with pytest.raises(TypeError, match="layer"):
        entities.create((0, 0, 0), layer=(1.0,))
    made = [entities.create((0, 0, 0), gravity=zero) for zero in (-0.0, 0.0)]
    assert [repr(entities.get(each).gravity) for each in made] == ["0.0", "0.0"]
