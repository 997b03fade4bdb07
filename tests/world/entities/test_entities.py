"""Storage, collisions and queries of entities."""

import copy
import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxelcollide as vc
from tests.support.references.shape_oracle import EVERY_SHAPE
from tests.support.scenes import floor_world
from voxelcollide.world import MINECRAFT, Entities

ORIGIN = (0, 0, 0)
UNIT_BOX = vc.AABB((-0.5, -0.5, -0.5), (0.5, 0.5, 0.5))
BALL = vc.Sphere(ORIGIN, 0.5)
ROUNDED_BOXES = [((0.5, 0.5, 0.5), 0), ((0.25, 1, 0.25), 0), ((20, 0.25, 20), 0), (ORIGIN, 0.5), (ORIGIN, 1.25)]


def really_overlap(a, b):
    """For (position, half extents, radius) on a lattice of quarters, where all arithmetic is exact."""
    gaps = np.abs(np.subtract(a[0], b[0])) - a[1] - b[1]
    radius = a[2] + b[2]
    return (gaps < 0).all() or (np.maximum(gaps, 0) ** 2).sum() < radius**2


def test_three_pairs():
    entities = Entities()
    a, b = entities.create_many([ORIGIN, (0.8, 0, 0)], collider=UNIT_BOX)
    c = entities.create((0, 1, 0), collider=vc.Sphere(ORIGIN, 0.6))
    entities.create((5, 5, 5), collider=BALL)
    assert entities.collisions().tolist() == [[a, b], [a, c], [b, c]]


@pytest.mark.parametrize(("first", "second"), list(itertools.product([UNIT_BOX, BALL], repeat=2)))
def test_touching_is_no_pair(first, second):
    entities = Entities()
    entities.create(ORIGIN, collider=first)
    other = entities.create((1, 0, 0), collider=second)
    assert entities.collisions().shape == (0, 2)
    entities.set_positions(other, (0.999, 0, 0))
    contacts = entities.contacts()
    assert contacts.depth == pytest.approx([0.001])
    assert contacts.normal.tolist() == [[-1, 0, 0]]


place = st.tuples(*[st.integers(-10, 10).map(lambda quarters: quarters / 4)] * 3)
action = st.tuples(st.sampled_from(["create", "create", "move", "destroy", "reshape"]), place, st.integers(0, 99))


@given(st.lists(action, max_size=30), st.sampled_from([0, -8_000_000]))
def test_random_edits_agree_with_a_model(actions, shift):
    entities, model, previous = Entities(), {}, set()
    for verb, position, choice in actions:
        position, (half, radius) = np.add(position, shift), ROUNDED_BOXES[choice % 5]
        shape = vc.Sphere(ORIGIN, radius) if radius else vc.AABB(np.negative(half), half)
        target = list(model)[choice % len(model)] if model else None
        if verb == "create" or target is None:
            model[entities.create(position, collider=shape)] = position, half, radius
        elif verb == "move":
            entities.set_positions([target], [position])
            model[target] = position, *model[target][1:]
        elif verb == "reshape":
            entities.configure(target, collider=shape)
            model[target] = model[target][0], half, radius
        else:
            entities.destroy(target)
            del model[target]
        expected = [(a, b) for a, b in itertools.combinations(model, 2) if really_overlap(model[a], model[b])]
        for method in "grid", "brute_force":
            assert list(map(tuple, entities.collisions(method=method).tolist())) == expected
        events = entities.poll_events()
        assert list(map(tuple, events.began.tolist())) == sorted(set(expected) - previous)
        assert list(map(tuple, events.ended.tolist())) == sorted(previous - set(expected))
        previous = set(expected)
    assert list(entities) == list(model)


@pytest.mark.slow
def test_every_shape_is_a_collider_in_local_space():
    rng, entities, placed = np.random.default_rng(0), Entities(), {}
    for shape, position in zip(EVERY_SHAPE * 6, rng.uniform(-2, 2, (60, 3)), strict=True):
        placed[entities.create(position, collider=shape)] = shape.translated(position)
    depths = {(a, b): vc.penetration(placed[a], placed[b]) for a, b in itertools.combinations(placed, 2)}
    expected = {pair: found.depth for pair, found in depths.items() if found and found.depth > 1e-6}
    contacts = entities.contacts()
    assert len(expected) > 40
    assert list(map(tuple, contacts.pairs.tolist())) == list(expected)
    assert contacts.depth == pytest.approx(list(expected.values()), abs=1e-5)


def test_ids_ascend_and_survive_compaction():
    entities = Entities()
    ids = entities.create_many(np.arange(900).reshape(300, 3), collider=BALL, layer=np.arange(300))
    entities.destroy(ids[:-10])
    assert entities.create(ORIGIN) == ids[-1] + 1
    assert len(entities) == 11
    assert entities.get_positions(ids[:-11:-1]).tolist() == np.arange(870, 900).reshape(10, 3)[::-1].tolist()
    assert (entities.get(ids[-1]).layer, entities.get(ids[-1]).collider) == (299, BALL)
    assert ids[0] not in entities
    with pytest.raises(ValueError, match=f"no entity {ids[0]}"):
        entities.get_positions(ids[0])


def test_components_are_attached_changed_and_removed():
    entities = Entities(floor_world())
    entity = entities.create(ORIGIN)

    def height():
        low, high = entities.get_bounds(entity)
        return high[1] - low[1]

    heights = [height()]
    pig = MINECRAFT.replace(width=0.9, height=0.9)
    for change in {"profile": MINECRAFT}, {"collider": BALL}, {"profile": pig}, {"collider": None}, {"profile": None}:
        entities.configure(entity, **change)
        heights.append(height())
    assert heights == pytest.approx([0, 1.8, 1, 1, 0.9, 0])


def test_layers_must_accept_each_other():
    entities = Entities()
    a, _, c = entities.create_many([ORIGIN] * 3, collider=BALL, layer=[1, 2, 4], mask=[6, 4, 1])
    assert entities.collisions().tolist() == [[a, c]]


def test_queries_take_masks_and_exclusions():
    entities = Entities()
    near, far = entities.create_many([(3, 0, 0), (6, 0, 0)], collider=BALL, layer=[1, 2])
    entities.create((1, 0, 0))
    region = vc.AABB((0, -1, -1), (10, 1, 1))
    assert entities.overlapping(region).tolist() == [near, far]
    assert entities.overlapping(region, mask=2).tolist() == entities.overlapping(region, exclude=near).tolist() == [far]
    assert entities.overlapping(vc.AABB((0, -1, -1), (2.5, 1, 1))).tolist() == []
    hit = entities.raycast(ORIGIN, (7, 0, 0), 10)
    assert (hit.entity, hit.cell) == (near, None)
    assert (hit.distance, *hit.point, *hit.normal) == pytest.approx((2.5, 2.5, 0, 0, -1, 0, 0))
    assert entities.raycast(ORIGIN, (1, 0, 0), 10, exclude=[near]).entity == far
    assert entities.raycast(ORIGIN, (1, 0, 0), 2.4) is None
    assert entities.raycast((3, 0, 0), (1, 0, 0), 10).distance == 0
    assert entities.raycast((2.5, 0, 0), (-1, 0, 0), 10) is None
    assert entities.sweep(UNIT_BOX, (10, 0, 0), mask=2).fraction == pytest.approx(0.5)


@pytest.mark.parametrize("clone", [lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy])
def test_entities_pickle_with_their_world(clone):
    entities = Entities(floor_world())
    ids = entities.create_many([(0, 2, 0), (0.2, 2, 0)], profile=MINECRAFT)
    entities.create((0, 2, 0), collider=EVERY_SHAPE[-1], velocity=(0.01, 0, 0))
    entities.set_inputs(ids, forward=1, yaw=[0, 90])
    twin = clone(entities)
    for _ in range(15):
        entities.step()
        twin.step()
    assert twin.world is not entities.world
    assert [twin.get(e) for e in twin] == [entities.get(e) for e in entities]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda e: e.set_positions([1, 99], [ORIGIN, ORIGIN]), ValueError, "no entity 99"),
        (lambda e: e.set_positions([1, 2], [ORIGIN] * 3), ValueError, "positions"),
        (lambda e: e.set_positions([1, 2], [ORIGIN, (np.nan, 0, 0)]), ValueError, r"positions\[1\]"),
        (lambda e: e.set_velocities([1], [(1e6, 0, 0)]), ValueError, "velocities"),
        (lambda e: e.destroy([1, 99]), ValueError, "no entity 99"),
        (lambda e: e.destroy([1.5]), TypeError, "ids"),
        (lambda e: e.create((np.inf, 0, 0)), ValueError, "position"),
        (lambda e: e.create(ORIGIN, collider="ball"), TypeError, "collider"),
        (lambda e: e.create(ORIGIN, colider=BALL), TypeError, "colider"),
        (lambda e: e.create_many([ORIGIN] * 2, layer=[1, 2, 3]), ValueError, "layer"),
        (lambda e: e.configure(1, layer=2, projectile=True), ValueError, "projectile"),
        (lambda e: e.create(ORIGIN, collider=vc.Sphere(ORIGIN, 99), projectile=True), ValueError, "at most 64"),
        (lambda e: e.set_inputs([1], forward=1, yaw=np.nan), ValueError, "yaw"),
        (lambda e: e.set_inputs([1], forward=2), ValueError, "forward"),
        (lambda e: e.set_inputs([1, 2], forward=1), ValueError, "2 is no walker"),
        (lambda e: e.step(threads=0), ValueError, "threads"),
        (lambda e: Entities().create(ORIGIN, profile=MINECRAFT), ValueError, "needs a world"),
    ],
)
def test_bad_input_changes_nothing(call, error, message):
    entities = Entities(floor_world(reach=2))
    entities.create((1, 2, 3), profile=MINECRAFT)
    entities.create((4, 5, 6), collider=BALL)
    before = pickle.dumps(entities.snapshot())
    with pytest.raises(error, match=message):
        call(entities)
    assert pickle.dumps(entities.snapshot()) == before


@pytest.mark.slow
def test_a_pile_is_refused_before_anything_moves():
    entities = Entities(floor_world())
    ids = entities.create_many(np.full((20_000, 3), 5.0), profile=MINECRAFT, velocity=(1, 0, 0))
    with pytest.raises(ValueError, match="16,777,216"):
        entities.step()
    assert (entities.get_positions(ids) == 5).all()
