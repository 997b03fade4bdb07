"""Dynamic entities, solid ones, and projectiles that have landed."""

import copy
import math
import threading

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.scenes import BODY, CRATE, CUBE, FAR, ITEM, floor_world, height_field, mesh_world, strip
from voxelcollide.world import MINECRAFT, Character, Entities, Input, World
from voxelcollide.world._world import storage_of

FALLING = {"collider": ITEM, "dynamic": True, "gravity": 0.04}
each_floor = pytest.mark.parametrize(
    "floor", [floor_world, lambda: mesh_world(strip((-50, 0), (50, 0)))], ids=["blocks", "mesh"]
)


def run(entities, ticks, each_tick=lambda: None):
    for _ in range(ticks):
        each_tick()
        entities.step()


def heights(entities, entity, ticks):
    found = []
    run(entities, ticks, lambda: found.append(entities.get(entity).position.y))
    return np.array(found)


@each_floor
def test_it_falls_as_the_closed_form_says_and_comes_to_exact_rest(floor):
    entities = Entities(floor())
    item = entities.create((0, 5, 0), velocity=(0.3, 0, 0), **FALLING)
    assert heights(entities, item, 15) == pytest.approx([5 - 0.02 * n * (n + 1) for n in range(15)])
    run(entities, 30)
    rest = entities.get(item)
    assert rest.velocity == (0, 0, 0)
    assert rest.position == pytest.approx((0.3 * 16 + 0.3 * 0.4 / 0.6, 0, 0), abs=2e-3)
    run(entities, 5)
    assert entities.get(item) == rest


@each_floor
def test_a_grenade_bounces_lower_each_time_and_stops(floor):
    entities = Entities(floor())
    grenade = entities.create((0, 20, 0), bounce=0.5, **FALLING | {"collider": vc.Sphere((0, 0.1, 0), 0.1)})
    path = heights(entities, grenade, 200)
    peaks = path[1:-1][(path[1:-1] > path[:-2]) & (path[1:-1] >= path[2:])]
    assert peaks[:2] == pytest.approx([20 / 4, 20 / 16], rel=0.15)
    assert (path[-60:] == path[-1]).all()
    assert entities.get(grenade).velocity == (0, 0, 0)


@pytest.mark.parametrize(
    ("degrees", "friction", "material", "slides"),
    [
        (30, 0.6, None, False),
        (49, 0.6, None, False),
        (55, 0.6, None, True),
        (10, 0, None, True),
        (10, 0.6, "ice", True),
    ],
)
def test_friction_holds_it_on_a_slope(degrees, friction, material, slides):
    world, rise = World(), 100 * math.tan(math.radians(degrees))
    world.add_mesh(strip((-100, -rise), (100, rise)), material=material)
    entities = Entities(world)
    item = entities.create((0, 0.3, 0), friction=friction, **FALLING)
    run(entities, 60)
    assert (entities.get(item).position.x < -0.5) == slides
    assert (entities.get(item).velocity != (0, 0, 0)) == slides


@pytest.mark.parametrize(("buoyancy", "height"), [(2, 4 + 8 / 9 - 0.125), (4, 4 + 8 / 9 - 0.0625), (0.5, 0), (0, 0)])
def test_it_floats_at_the_depth_that_archimedes_gives(buoyancy, height):
    world = floor_world()
    world.fill((-2, 0, -2), (2, 4, 2), "water")
    entities = Entities(world)
    item = entities.create((0, 6, 0), buoyancy=buoyancy, **FALLING)
    run(entities, 400)
    assert entities.get(item).position.y == pytest.approx(height, abs=2e-3)
    assert entities.get(item).velocity == (0, 0, 0)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_none_ends_in_overlap_or_gains_energy_and_all_come_to_rest(seed):
    rng, world, shift = np.random.default_rng(seed), World(), np.array([FAR * (seed == 3), 0, 0])
    world.add_mesh(height_field(rng.normal(1, 0.2 + 0.3 * seed, (13, 13))), shift)
    world.add_mesh(vc.AABB((0, -5, 0), (12, 20, 12)).to_triangles(), shift)
    for cell in rng.integers(0, (12, 4, 12), (40, 3)):
        world.set_block(cell + shift, str(rng.choice(["stone", "oak_stairs", "oak_fence"])))
    entities = Entities(world)
    ids = entities.create_many(
        rng.uniform((1, 7, 1), (11, 12, 11), (300, 3)) + shift,
        velocity=rng.normal(0, 1, (300, 3)) * rng.choice([0.1, 3], (300, 1)),
        bounce=np.r_[rng.uniform(0, 0.7, 250), np.ones(50)],
        friction=rng.uniform(0.2, 1, 300),
        **FALLING,
    )
    energy = np.inf
    for _ in range(700):
        entities.step()
        before, energy = (
            energy,
            (entities.get_velocities(ids) ** 2).sum(axis=1) / 2 + 0.04 * entities.get_positions(ids)[:, 1],
        )
        assert (energy <= before + 1e-6).all()
        assert not world.overlaps_many(*entities.get_bounds(ids)).any()
    assert not entities.get_velocities(ids[:250]).any()


@pytest.mark.parametrize("change", ["block", "far block", "removed solid", "sunk solid", "restored world"])
def test_it_wakes_when_its_support_changes(change):
    world = floor_world()
    saved = world.snapshot()
    world.fill((0, 2, 0), (1, 2, 0), "stone")
    shelf = world.add_box(CUBE, (5, 2, 0.5))
    entities = Entities(world)
    ids = entities.create_many([(0.5, 3, 0.5), (5, 3, 0.5)], **FALLING)
    run(entities, 5)
    edit, expected = {
        "block": (lambda: world.set_block((0, 2, 0), "air"), [0, 3]),
        "far block": (lambda: world.set_block((1, 2, 0), "air"), [3, 3]),
        "removed solid": (lambda: world.remove_solid(shelf), [3, 0]),
        "sunk solid": (lambda: world.move_solid(shelf, (0, -1, 0)), [3, 2]),
        "restored world": (lambda: world.restore(saved), [0, 0]),
    }[change]
    edit()
    run(entities, 30)
    assert entities.get_positions(ids)[:, 1] == pytest.approx(expected)


def test_it_rides_is_pushed_out_of_a_block_and_follows_a_conveyor():
    world = floor_world()
    world.define_block("belt", surface_velocity=(0, 0, 0.1))
    world.fill((9, -1, 0), (9, -1, 30), "belt")
    table = world.add_box(vc.AABB((-3, 4, -3), (3, 5, 3)))
    entities = Entities(world)
    rider, buried, carried = entities.create_many([(2, 5, 0), (-8.9, 0, 0.5), (9.5, 0, 1)], **FALLING)
    run(entities, 3)
    world.set_block((-9, 0, 0), "stone")
    for tick in range(1, 19):
        world.place_solid(table, position=(0, tick / 9, 0), rotation=vc.rotation_matrix((0, 1, 0), 5 * tick))
        entities.step()
    assert entities.get(rider).position == pytest.approx((0, 7, -2), abs=1e-5)
    assert entities.get(buried).position == pytest.approx((-9.125, 0, 0.5))
    assert entities.get(carried).velocity == pytest.approx((0, 0, 0.1), abs=1e-6)


def test_frozen_entities_and_world_masks():
    world = floor_world()
    world.add_box(vc.AABB((-9, 2, -9), (9, 3, 9)), layer=2)
    entities = Entities(world)
    kinds = [FALLING, {"profile": MINECRAFT}, {"projectile": True, "gravity": 0.04}, CRATE]
    ids = [entities.create((2 * x, 4, 0), frozen=True, world_mask=1, **kind) for x, kind in enumerate(kinds)]
    run(entities, 5)
    assert entities.get_positions(ids)[:, 1].tolist() == [4] * 4
    entities.configure(ids, frozen=False)
    run(entities, 30)
    assert entities.get_positions(ids)[:, 1] == pytest.approx([0] * 4, abs=1e-6)
    entities.set_positions(ids[1], (0, 4, 5))
    for _ in range(30):
        entities.character(ids[1]).tick()
    assert entities.get(ids[1]).position.y == 0


@pytest.mark.parametrize("gap", [0, 0.3])
@pytest.mark.parametrize("order", [1, -1])
def test_a_stack_of_ten_crates_stands_still_and_rides_a_lift(gap, order):
    world = World()
    lift = world.add_box(vc.AABB((-2, -1, -2), (2, 0, 2)))
    entities = Entities(world)
    ids = entities.create_many([(0.03 * n, n * (1 + gap), 0) for n in range(10)][::order], **CRATE)[::order]
    run(entities, 60)
    stack, revision = entities.get_positions(ids), world.revision
    assert stack == pytest.approx(np.array([(0.03 * n, n, 0) for n in range(10)]))
    run(entities, 20)
    assert (entities.get_positions(ids) == stack).all()
    assert world.revision == revision
    for offset in (0.1, 0.3, 0), (-0.2, -0.5, 0.1):
        run(entities, 10, lambda offset=offset: world.move_solid(lift, offset))
        assert entities.get_positions(ids) == pytest.approx(stack + lift.position, abs=1e-6)


def test_a_solid_entity_blocks_and_carries_everything():
    world = floor_world()
    entities = Entities(world)
    raft = entities.create((0, 0, 0), collider=vc.AABB((-2, 0, -2), (2, 1, 2)), solid=True)
    walker, item = entities.create((1, 1, 1), profile=MINECRAFT), entities.create((-1, 1, 1), **FALLING)
    player = Character(world, (0, 1, -1))
    arrow = entities.create((0, 0.5, -6), projectile=True, velocity=(0, 0, 5))
    (impact,) = entities.step()
    assert (impact.hit.entity, impact.velocity, impact.hit.point) == (raft, (0, 0, 5), pytest.approx((0, 0.5, -2)))
    hit = world.raycast((5, 0.5, 0), (-1, 0, 0), 9)
    assert (hit.distance, hit.entity, hit.solid.entity) == (3, raft, raft)
    assert world.raycast_many([(5, 0.5, 0), (5, 5, 0)], (-1, 0, 0), 9).entity.tolist() == [raft, 0]
    assert world.move(BODY, (5, 0, 0), (-9, 0, 0)).position.x == pytest.approx(2.3)
    entities.set_velocities(raft, (0.25, 0.125, 0))
    for _ in range(8):
        entities.step()
        player.tick()
    ends = [*entities.get_positions([walker, item, arrow]), player.position]
    assert np.array(ends) == pytest.approx(np.array([(3, 2, 1), (1, 2, 1), (2, 1.5, -2), (2, 2, -1)]), abs=1e-6)
    for change in lambda: world.move_solid(hit.solid, (1, 0, 0)), lambda: world.remove_solid(hit.solid):
        with pytest.raises(ValueError, match=f"belongs to entity {raft}"):
            change()


def test_its_solid_follows_every_change_of_the_entity():
    world = World()
    entities = Entities(world)
    crate = entities.create((0, 0, 0), collider=CUBE)
    saved = entities.snapshot()
    for change, bounds in [
        (lambda: entities.configure(crate, solid=True), [CUBE]),
        (lambda: entities.set_positions(crate, (1, 2, 3)), [CUBE.translated((1, 2, 3))]),
        (lambda: entities.configure(crate, collider=ITEM), [ITEM.translated((1, 2, 3))]),
        (lambda: entities.restore(saved), []),
        (
            lambda: entities.configure(crate, solid=True, collider=vc.ConvexHull(np.eye(3))),
            [vc.AABB((0, 0, 0), (1, 1, 1))],
        ),
        (lambda: entities.destroy(crate), []),
    ]:
        change()
        assert [solid.bounds for solid in world.solids] == bounds


@pytest.mark.parametrize(("pushable", "end"), [(True, 5.5), (False, 1.5)])
@pytest.mark.parametrize("is_driven", [False, True])
def test_a_walker_shoves_a_crate_up_to_a_wall_with_its_load(pushable, end, is_driven):
    world = floor_world()
    world.fill((-3, 0, 6), (3, 3, 6), "stone")
    entities = Entities(world)
    walker = entities.create((0, 0, 0), profile=MINECRAFT.replace(height=0.9))
    crate = entities.create((0, 0, 1.5), **CRATE | {"pushable": pushable})
    load = entities.create((0, 1, 1.5), **CRATE)
    entities.set_inputs(walker, forward=1)
    run(entities, 120, lambda: is_driven and entities.character(walker).tick(Input(forward=1)))
    assert entities.get_positions([crate, load, walker]) == pytest.approx(
        np.array([(0, 0, end), (0, 1, end), (0, 0, end - 0.8)])
    )


@pytest.mark.parametrize("order", [1, -1])
def test_a_push_passes_along_a_row_of_crates(order):
    world = floor_world()
    pusher = world.add_box(vc.AABB((-2, 0, -2), (-0.5, 2, 2)))
    entities = Entities(world)
    ids = entities.create_many([(x, 0, 0) for x in range(4)][::order], **CRATE)[::order]
    run(entities, 10, lambda: world.move_solid(pusher, (0.2, 0, 0)))
    assert entities.get_positions(ids) == pytest.approx(np.array([(x + 2, 0, 0) for x in range(4)]))


@pytest.mark.slow
def test_thrown_crates_never_overlap_and_come_to_rest():
    rng, entities = np.random.default_rng(0), Entities(floor_world())
    places = np.indices((3, 4, 3)).reshape(3, -1).T * 1.3 + (0, 1, 0)
    ids = entities.create_many(places, velocity=rng.normal(0, 0.2, places.shape), bounce=0.3, **CRATE)
    for _ in range(200):
        entities.step()
        assert len(entities.collisions()) == 0
    assert not entities.get_velocities(ids).any()


@pytest.mark.parametrize("collider", [None, ITEM, vc.Sphere((0, 0, 0), 0.1)], ids=["point", "box", "sphere"])
@pytest.mark.parametrize("target", ["block", "solid", "entity"])
def test_a_landed_projectile_moves_with_what_it_hit_and_falls_when_that_is_gone(collider, target):
    world = floor_world()
    entities = Entities(world)
    world.set_block((-1, 5, 0), "stone" if target == "block" else "air")
    solid = world.add_box(CUBE, (-0.5, 5, 0.5 if target == "solid" else 9))
    mob = entities.create((-0.5, 5, 0.5 if target == "entity" else 19), collider=CUBE)
    arrow = entities.create((2, 5.5, 0.5), projectile=True, collider=collider, velocity=(-3, 0, 0), gravity=0.05)
    assert len(entities.step()) == 1
    stuck = entities.get(arrow).position
    world.place_solid(solid, position=solid.position + (0, 1, 0), rotation=vc.rotation_matrix((0, 1, 0), 180))
    entities.set_positions(mob, entities.get(mob).position + (0, 2, 0))
    run(entities, 3)
    expected = {"block": stuck, "solid": (-1 - stuck.x, 6.5, 0.5), "entity": stuck + (0, 2, 0)}[target]
    assert (entities.get(arrow).position, entities.get(arrow).landed) == (pytest.approx(expected), True)
    world.set_block((-1, 5, 0), "air")
    world.remove_solid(solid)
    entities.destroy(mob)
    run(entities, 30)
    assert entities.get(arrow).position.y < 0.11


@pytest.mark.parametrize("put", [Entities.set_positions, Entities.teleport])
def test_a_landed_projectile_that_is_put_in_the_air_falls(put):
    entities = Entities(floor_world())
    arrow = entities.create((0.5, 1, 0.5), projectile=True, velocity=(0, -3, 0), gravity=0.05)
    assert len(entities.step()) == 1
    put(entities, arrow, (2.5, 5, 0.5))
    assert sum(len(entities.step()) for _ in range(30)) == 1
    assert entities.get(arrow).position == pytest.approx((2.5, 0, 0.5), abs=1e-5)


def test_a_landed_projectile_that_is_put_where_it_is_stays_in_its_target():
    entities = Entities(floor_world())
    mob = entities.create((-0.5, 5, 0.5), collider=CUBE, velocity=(0, 0, 0.01))
    arrow = entities.create((2, 5.5, 0.5), projectile=True, velocity=(-3, 0, 0), gravity=0.05)
    assert len(entities.step()) == 1
    entities.step()  # it ends the tick of its impact where it hit, and moves with its target from the next
    before = entities.get_positions([mob, arrow])
    entities.set_positions([mob, arrow], before)
    run(entities, 10)
    assert entities.get_positions([mob, arrow]) == pytest.approx(np.add(before, (0, 0, 0.1)))


@pytest.mark.parametrize(
    ("cause", "components"),
    [
        ("bounce", FALLING | {"bounce": "high"}),
        ("bounce", FALLING | {"bounce": float("nan")}),
        ("friction", FALLING | {"friction": 2}),
        ("buoyancy", FALLING | {"buoyancy": -1}),
        ("world_mask", {"world_mask": -1}),
        ("frozen", {"frozen": "yes"}),
        ("solid entity needs a collider", {"solid": True}),
        ("bounds of a solid entity", {"solid": True, "collider": vc.Sphere((2**25, 0, 0), 1)}),
        ("dynamic entity needs a collider", {"dynamic": True}),
        ("at least 0.001", FALLING | {"collider": vc.Sphere((0, 0, 0), 0)}),
        ("at most 64", FALLING | {"collider": vc.Sphere((0, 0, 0), 40)}),
        ("pushable", FALLING | {"pushable": True}),
        ("both", FALLING | {"profile": MINECRAFT}),
        ("both", CRATE | {"trigger": True}),
    ],
)
def test_bad_components_are_named_and_change_nothing(cause, components):
    entities = Entities(World())
    entity = entities.create((0, 0, 0))
    before = entities.get(entity)
    for call in lambda: entities.create((0, 0, 0), **components), lambda: entities.configure(entity, **components):
        with pytest.raises((TypeError, ValueError), match=cause):
            call()
    assert ([entities.get(each) for each in entities], entities.world.solids) == ([before], ())


def test_without_a_world_dynamic_entities_fall_and_solid_ones_are_refused():
    entities = Entities()
    item = entities.create((0, 0, 0), **FALLING)
    entities.step()
    assert entities.get(item).position == (0, -0.04, 0)
    with pytest.raises(ValueError, match="needs a world"):
        entities.create((0, 0, 0), **CRATE)


def test_a_solid_entity_outlives_its_twin_in_a_shallow_copy():
    world = floor_world()
    entities = Entities(world)
    crate = entities.create((0, 3, 0), **CRATE)
    entities.create((5, 3, 0), **CRATE | {"frozen": True})
    twin = copy.copy(entities)
    twin.destroy(twin.ids)
    for _ in range(40):
        entities.step()
    assert entities.get(crate).position == (0, 0, 0)
    assert [solid.position for solid in world.solids] == [(0, 0, 0), (5, 3, 0)]


def test_no_restore_comes_between_a_step_and_its_view_of_the_world(monkeypatch):
    """The race is forced: another thread goes back to before the solids were made, just as the step takes its view."""
    world = floor_world()
    storage, entities = storage_of(world), Entities(world)
    restorer = threading.Thread(target=world.restore, args=[world.snapshot()])
    entities.create_many([(0, 3, 0), (5, 3, 0)], **CRATE)
    take_view, solid_counts = storage.view, []

    def view_after_restore():
        restorer.start()
        restorer.join(0.05)
        view = take_view()
        solid_counts.append(len(view.solids.by_id))
        assert solid_counts == [2]  # or the step would write outside its tables
        return view

    monkeypatch.setattr(storage, "view", view_after_restore)
    entities.step()
    restorer.join()
    assert solid_counts == [2]
