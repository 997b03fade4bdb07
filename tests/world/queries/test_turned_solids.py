"""A turned solid against the same triangles turned by numpy, and a turned box against the convex queries."""

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.scenes import BODY, FAR
from voxelcollide.world import Entities, World, load

BOX = vc.AABB((-1, -0.5, 0), (2, 0.5, 1))
each_seed = pytest.mark.parametrize("seed", range(4))


def scene(seed):
    rng = np.random.default_rng(seed)
    turn = vc.rotation_matrix(rng.normal(size=3) if seed else (0, 1, 0), rng.uniform(0, 360))
    place = rng.uniform(-1, 1, 3) + (FAR if seed == 3 else 0)
    return rng, turn, place, place + rng.uniform(-3, 3, (40, 3))


def test_rotation_matrix():
    assert vc.rotation_matrix((0, 0, 5), 90).tolist() == [[0, -1, 0], [1, 0, 0], [0, 0, 1]]
    assert vc.rotation_matrix((1, 1, 1), 120) == pytest.approx(np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]]))
    assert vc.rotation_matrix((0, 1, 0), 33)[1].tolist() == [0, 1, 0]
    with pytest.raises(ValueError, match="axis"):
        vc.rotation_matrix((0, 0, 0), 1)


@each_seed
def test_a_turned_mesh_is_its_turned_triangles(seed):
    rng, turn, place, starts = scene(seed)
    triangles, turned, plain = rng.uniform(-2, 2, (30, 1, 3)) + rng.normal(0, 0.7, (30, 3, 3)), World(), World()
    solid = turned.add_mesh(triangles)
    turned.place_solid(solid, position=place, rotation=turn)
    plain.move_solid(plain.add_mesh(triangles @ turn.T), place)
    assert (solid.position, solid.rotation.tolist()) == (tuple(place), turn.tolist())
    assert turned.triangles() == pytest.approx(plain.triangles(), abs=1e-7)
    assert np.array([solid.bounds.min, solid.bounds.max]) == pytest.approx(
        np.array([plain.bounds.min, plain.bounds.max]), abs=1e-7
    )
    motions = place - starts + rng.normal(size=(40, 3))
    for ask in (
        lambda world: world.raycast_many(starts, motions, 9).distance,
        lambda world: world.raycast_many(starts, motions, 9).normal,
        lambda world: world.sweep_many(starts, starts + 0.4, motions).distance,
        lambda world: world.overlaps_many(starts, starts + 0.8) * 1.0,
        lambda world: world.move_many(BODY.replace(width=0.1, height=0.1), starts, motions).position - place,
    ):
        assert ask(turned) == pytest.approx(ask(plain), abs=1e-5)
        assert len(np.unique(ask(turned))) > 1


@each_seed
def test_a_turned_box_is_solid_like_an_obb(seed):
    rng, turn, place, starts = scene(seed)
    world, obb, hits = World(), vc.OBB(place + turn @ BOX.center, BOX.half_extents, turn), 0
    world.add_box(BOX, place, rotation=turn)
    assert world.overlaps(vc.AABB(obb.center, obb.center + (0.1, 0.1, 0.1)))
    assert world.raycast(obb.center, (1, 0, 0), 9).distance == 0
    for start in starts:
        probe, motion = vc.AABB(start, start + 0.5), place - start + rng.normal(size=3)
        assert world.overlaps(probe) == vc.intersects(probe, obb)
        pairs = [(world.sweep(probe, motion), vc.shape_cast(probe, motion, obb), "fraction")]
        pairs.append((world.raycast(start, motion, 9), vc.raycast(start, motion, obb, 9), "distance"))
        for found, expected, field in pairs:
            assert (found is None) == (expected is None)
            if found and getattr(expected, field) > 0:
                hits += 1
                assert getattr(found, field) == pytest.approx(getattr(expected, field), abs=1e-5)
                assert found.normal == pytest.approx(expected.normal, abs=1e-3)
                assert vc.distance(vc.Sphere(found.point, 0), obb) < 1e-5
    assert hits > 20


def test_a_quarter_turn_leaves_a_box_flush():
    world = World()
    world.add_box(BOX, rotation=vc.rotation_matrix((0, 0, 1), 90))
    assert world.move(BODY, (0, 5, 0.5), (0, -9, 0)).position == (0, 2, 0.5)


def test_a_round_projectile_hits_a_turned_box():
    world = World()
    world.add_box(vc.AABB((-1, -1, -1), (1, 1, 1)), rotation=vc.rotation_matrix((0, 0, 1), 45))
    entities = Entities(world)
    ball = entities.create((0, 5, 0), collider=vc.Sphere((0, 0, 0), 0.5), projectile=True, velocity=(0, -9, 0))
    entities.step()
    assert entities.get(ball).position == pytest.approx((0, 2**0.5 + 0.5, 0))


def test_a_rounded_matrix_is_corrected_and_then_stays():
    world = World()
    solid = world.add_box(BOX, rotation=vc.rotation_matrix((1, 2, 3), 40).astype(np.float32))
    turn = solid.rotation
    assert turn.T @ turn == pytest.approx(np.eye(3), abs=1e-15)
    world.place_solid(solid, rotation=turn)
    assert (solid.rotation == turn).all()


def test_a_saved_world_keeps_all_that_a_solid_has(tmp_path):
    world = World()
    belt = world.define_block("belt", surface_velocity=(0.1, 0, 0), layer=2)
    world.add_box(BOX, rotation=vc.rotation_matrix((1, 2, 3), 40), material=belt.replace(name="own", bounce=1), layer=6)
    world.move_solid(world.add_box(BOX, material="ice"), (0, 9, 0))
    world.save(tmp_path / "a.vcw")
    loaded = load(tmp_path / "a.vcw")
    assert loaded.block_type("belt") == belt
    for old, new in zip(world.solids, loaded.solids, strict=True):
        assert (old.rotation.tolist(), old.material, old.layer) == (new.rotation.tolist(), new.material, new.layer)
    assert loaded.move(BODY, (0.5, 9.2, 0.5), (0, 0, 0)).position.y == 9.5, "it is known to have moved"


STRANGER = World().add_box(BOX)


@pytest.mark.parametrize(
    ("cause", "call"),
    [
        ("perpendicular", lambda w, s: w.place_solid(s, position=(1, 1, 1), rotation=np.eye(3) * 2)),
        ("mirror", lambda w, s: w.add_box(BOX, rotation=-np.eye(3))),
        ("3x3", lambda w, s: w.add_mesh(BOX.to_triangles(), rotation=(0, 90, 0))),
        ("finite", lambda w, s: w.place_solid(s, rotation=np.full((3, 3), np.nan))),
        ("position", lambda w, s: w.place_solid(s, position=(2**25, 0, 0))),
        ("did you mean 'ice'", lambda w, s: w.add_shape(BOX, material="icee")),
        ("material", lambda w, s: w.add_box(BOX, material=3)),
        ("layer", lambda w, s: w.add_box(BOX, layer=-1)),
        ("layer", lambda w, s: w.define_block("a", layer=2**32)),
        ("surface_velocity", lambda w, s: w.define_block("a", surface_velocity=1)),
        ("not in this world", lambda w, s: w.place_solid(STRANGER, position=(1, 1, 1))),
        ("exclude.*not in this world", lambda w, s: w.raycast((0, 0, 0), (1, 0, 0), 1, exclude=[s, STRANGER])),
        ("exclude", lambda w, s: w.move(BODY, (0, 0, 0), (1, 0, 0), exclude=1)),
        ("mask", lambda w, s: w.overlaps(BOX, mask=1.5)),
        ("mask", lambda w, s: w.raycast_many((0, 0, 0), (1, 0, 0), 1, mask=-1)),
        ("mask", lambda w, s: BODY.replace(mask="all")),
    ],
)
def test_bad_input_is_named_and_changes_nothing(cause, call):
    world = World()
    solid = world.add_box(BOX)
    before = world.revision, repr(world.solids), solid.rotation.tolist()
    with pytest.raises((TypeError, ValueError), match=cause):
        call(world, solid)
    assert (world.revision, repr(world.solids), solid.rotation.tolist()) == before
