"""Attached entities, against a model that works out each place from its ancestors."""

import copy
import itertools
import math
import pickle
import random

import numpy as np
import pytest

import voxelcollide as vc
from tests.support.files.game_files import GameFile, everything
from tests.support.interrupts import fail_at
from tests.support.scenes import CUBE, floor_world
from tests.support.streamed import load_all, streamed_floor
from voxelcollide.world import MINECRAFT, Body, Entities, FormatError, Input, Navigator, World, load_game, save_game

ORIGIN = (0, 0, 0)
BALL = vc.Sphere(ORIGIN, 0.3)
KINDS = {
    "point": {},
    "zone": {"collider": BALL},
    "trigger": {"collider": CUBE, "trigger": True},
    "walker": {"profile": MINECRAFT},
    "item": {"collider": CUBE, "dynamic": True, "bounce": 0.5},
    "projectile": {"projectile": True, "gravity": 0.05},
    "frozen": {"collider": CUBE, "frozen": True},
    "crate": {"collider": CUBE, "dynamic": True, "solid": True},
    "lift": {"collider": CUBE, "solid": True},
}


def turned(offset, yaw):
    """By the documented convention: 0 faces +Z, and 90 faces -X."""
    angle = math.radians(yaw)
    ahead, left = np.array([-math.sin(angle), 0, math.cos(angle)]), np.array([math.cos(angle), 0, math.sin(angle)])
    return offset[0] * left + (0, offset[1], 0) + offset[2] * ahead


def steps(entities, count, **options):
    return [impact for _ in range(count) for impact in entities.step(**options)]


class Game:
    """Random calls, and a model of who is attached to whom."""

    def __init__(self, seed, rate=20, bystanders=0):
        self.random, self.links, self.given = random.Random(seed), {}, set()
        self.entities = Entities(floor_world(), rate=rate)
        self.entities.create_many([(30, 50, 2 * n) for n in range(bystanders)], collider=BALL)
        self.own = []
        for _ in range(14):
            self.create()

    def place(self):
        return self.random.uniform(-2, 2), self.random.uniform(0, 3), self.random.uniform(-2, 2)

    def create(self):
        self.own.append(self.entities.create(self.place(), **self.random.choice(list(KINDS.values()))))

    def ancestors(self, entity):
        return [entity, *(self.ancestors(self.links[entity][0]) if entity in self.links else [])]

    def act(self, threads=1):
        entities, choice = self.entities, self.random.choice
        a, b, yaw = choice(self.own), choice(self.own), self.random.uniform(-400, 400)
        root = self.ancestors(a)[-1]
        action = choice(
            ["attach"] * 4 + ["step"] * 4 + ["detach", "destroy", "put", "teleport", "throw", "turn", "keys", "poll"]
        )
        if action == "attach" and not entities.get(a).solid and a not in self.ancestors(b):
            self.links[a] = b, choice([None, self.place()])
            entities.attach(a, *self.links[a])
        elif action == "detach" and self.links.pop(a, None):
            entities.detach(a)
        elif action == "destroy":
            entities.destroy(a)
            self.own.remove(a)
            self.links = {child: link for child, link in self.links.items() if a not in (child, link[0])}
            self.create()
        elif action in ("put", "teleport"):
            (entities.set_positions if action == "put" else entities.teleport)(root, self.place())
        elif action == "throw":
            entities.set_velocities(root, np.multiply(self.place(), 0.2))
        elif action == "turn":
            entities.configure(a, yaw=yaw)
            self.given.add(a)
        elif action == "keys" and entities.get(a).profile:
            entities.set_inputs(a, forward=1, yaw=yaw, sneak=yaw > 0)
        elif action == "poll":
            events = entities.poll_events()
            return events.began.tolist(), events.ended.tolist()
        elif action == "step":
            return [(each.projectile, each.hit.entity, each.hit.point) for each in entities.step(threads=threads)]
        return None

    def check(self):
        entities = self.entities
        for entity in self.own:
            own = entities.get(entity)
            parent, offset = self.links.get(entity, (None, None))
            assert own.parent == parent
            if parent:
                above, (low, high) = entities.get(parent), entities.get_bounds(parent)
                seat = (low[0] + high[0]) / 2, high[1], (low[2] + high[2]) / 2
                expected = seat if offset is None else np.add(above.position, turned(offset, above.yaw))
                assert own.position == pytest.approx(expected, abs=1e-9)
                assert own.profile or entity in self.given or own.yaw == above.yaw
        boxes = {each: entities.get_bounds(each) for each in self.own if entities.get(each).collider == CUBE}
        expected = [
            [a, b]
            for a, b in itertools.combinations(sorted(boxes), 2)
            if (np.minimum(boxes[a][1], boxes[b][1]) - np.maximum(boxes[a][0], boxes[b][0])).min() > 2e-7
            and self.ancestors(a)[-1] != self.ancestors(b)[-1]
        ]
        found = entities.collisions().tolist()
        assert [pair for pair in found if set(pair) <= boxes.keys()] == expected
        assert all(self.ancestors(a)[-1] != self.ancestors(b)[-1] for a, b in found)


@pytest.mark.parametrize(("seed", "rate", "bystanders"), [(0, 20, 0), (1, 60, 0), (2, 20, 150), (3, 144, 150)])
def test_children_are_where_the_model_has_them_after_every_call(seed, rate, bystanders):
    game = Game(seed, rate, bystanders)
    for _ in range(300):
        game.act()
        game.check()


@pytest.mark.parametrize(("way", "bystanders"), [("save", 0), ("pickle", 0), ("snapshot", 0), ("save", 200)])
def test_a_game_goes_on_alike_from_a_copy_and_on_threads(way, bystanders, tmp_path):
    """A copy has no sleepers and no old draft, so this also shows that those are only caches."""
    game, twin = Game(7, bystanders=bystanders), Game(7, bystanders=bystanders)
    for _ in range(40):
        if way == "save":
            save_game(tmp_path / "game.vcw", twin.entities.world, entities=twin.entities)
            twin.entities = load_game(tmp_path / "game.vcw").entities
        elif way == "pickle":
            twin.entities = pickle.loads(pickle.dumps(twin.entities))
        else:
            state = twin.entities.snapshot()
            twin.entities.destroy(twin.own[:5])
            twin.entities.step()
            twin.entities.restore(state)
        assert [game.act() for _ in range(8)] == [twin.act(threads=3) for _ in range(8)]
        assert everything(game.entities) == everything(twin.entities)


def test_the_offset_turns_with_the_yaw_at_any_depth():
    entities = Entities()
    tank, turret, muzzle = (
        entities.create_many([ORIGIN] * 3, yaw=0)[0],
        entities.create(ORIGIN),
        entities.create(ORIGIN),
    )
    entities.attach([muzzle, turret], [turret, tank], [(0, 0, 2), (1, 1, 0)])
    assert entities.get(muzzle).position == (1, 1, 2)
    entities.configure(tank, yaw=90)
    assert (entities.get(muzzle).position, entities.get(turret).yaw) == ((-2, 1, 1), 90)
    entities.configure(turret, yaw=180)
    assert entities.get(muzzle).position == (0, 1, -1)


def test_a_walkers_yaw_is_that_of_its_input():
    entities = Entities(floor_world())
    mob = entities.create(ORIGIN, profile=MINECRAFT, yaw=90)
    assert entities.get(mob).input.yaw == entities.get(mob).yaw == 90
    entities.set_inputs(mob, yaw=-30)
    assert entities.get(mob).yaw == -30
    entities.configure(mob, profile=None)
    assert entities.get(mob).yaw == -30
    entities.configure(mob, profile=MINECRAFT)
    assert entities.get(mob).input.yaw == -30
    with pytest.raises(ValueError, match="yaw"):
        entities.configure(mob, yaw=math.nan)


@pytest.mark.parametrize("order", ["down", "up", "shuffled", "at once"])
def test_a_long_chain_is_built_and_taken_apart_in_any_order(order):
    """It is longer than what is placed at once, and than Python's stack."""
    entities, count = Entities(), 1500
    ids = entities.create_many(np.zeros((count, 3)))
    pairs = list(zip(ids[1:], ids, strict=False))[:: -1 if order == "up" else 1]
    if order == "shuffled":
        random.Random(0).shuffle(pairs)
    for child, parent in [(ids[1:], ids[:-1])] if order == "at once" else pairs:
        entities.attach(child, parent, (0, 0, 1))
    with pytest.raises(ValueError, match="cycle"):
        entities.attach(ids[0], ids[-1])
    entities.configure(ids[0], yaw=90, velocity=(0, 1, 0))
    entities.step()
    expected = [[-n, 1, 0] for n in range(count)]
    assert entities.get_positions(ids).tolist() == expected
    for child, _ in [(ids[1:], None)] if order == "at once" else pairs:
        entities.detach(child)
    assert entities.get_positions(ids).tolist() == expected
    assert {(each.parent, each.velocity, each.yaw) for each in map(entities.get, ids)} == {(None, (0, 1, 0), 90)}


@pytest.mark.parametrize("then", ["detach", "destroy", "save", "step", "view", "ray"])
def test_what_is_put_off_is_never_seen(then, tmp_path):
    def play(looks):
        entities = Entities(floor_world())
        ids = entities.create_many([(0, 9, 0)] * 200, profile=MINECRAFT)
        view = entities.character(ids[-1])
        entities.attach(ids[1:], ids[:-1], (0.1, 0, 0))
        entities.step()
        for call in (
            lambda: entities.attach(ids[0], entities.create((5, -0.5, 5), velocity=(0, 0, 1))),
            lambda: entities.detach([ids[0], ids[90]]) if then == "detach" else None,
            lambda: entities.destroy([ids[0], ids[150], ids[151]]) if then == "destroy" else None,
        ):
            call()
            if looks:
                entities.get_positions(entities.ids)
        if then == "save":
            save_game(tmp_path / "game.vcw", entities.world, entities=entities)
            return (tmp_path / "game.vcw").read_bytes()
        if then in ("view", "ray"):
            return view.position if then == "view" else entities.raycast((9, 9, 5), (0, -1, 0), 20).entity
        steps(entities, then == "step")
        return everything(entities)

    assert play(looks=False) == play(looks=True)


def test_what_is_refused_changes_nothing():
    world = floor_world()
    entities = Entities(world)
    a, b, c, d, dead = entities.create_many([(n, 0, 0) for n in range(5)], profile=MINECRAFT).tolist()
    lift = entities.create((0, 5, 0), collider=CUBE, solid=True)
    zone = entities.create(ORIGIN, collider=CUBE)
    entities.attach([b, c, zone], [a, b, a])
    entities.destroy(dead)
    way = Navigator(world, MINECRAFT).find_path(ORIGIN, (5, 0, 5))
    before, revision = everything(entities), entities.revision
    for call, message in [
        (lambda: entities.attach(a, a), "cycle"),
        (lambda: entities.attach(a, c), "cycle"),
        (lambda: entities.attach([c, d, a], [d, b, c]), "cycle"),
        (lambda: entities.attach([d, d], [a, b]), "twice"),
        (lambda: entities.attach(d, dead), "parent: there is no entity"),
        (lambda: entities.attach([d, dead], a), "child: there is no entity"),
        (lambda: entities.attach([d], [a, b]), "parent must be one id or 1"),
        (lambda: entities.attach(d, a, (0, math.nan, 0)), "offset"),
        (lambda: entities.attach(d, a, (0, 1e9, 0)), "offset"),
        (lambda: entities.attach(d, None), "parent"),
        (lambda: entities.attach(lift, a), "make it the parent"),
        (lambda: entities.configure(zone, solid=True), "make it the parent"),
        (lambda: entities.detach([b, d]), "has no parent"),
        (lambda: entities.detach(dead), "there is no entity"),
        (lambda: entities.set_positions([a, b], (9, 9, 9)), "detach it first"),
        (lambda: entities.teleport([a, b], (9, 9, 9)), "detach it first"),
        (lambda: entities.set_velocities([a, b], (1, 0, 0)), "detach it first"),
        (lambda: entities.configure(b, velocity=(1, 0, 0)), "detach it first"),
        (lambda: entities.knock_back([a, b], (1, 0, 0)), "detach it first"),
        (lambda: entities.copy_states(d, [a, b]), "detach it first"),
        (lambda: entities.follow([a, b], way), "detach it first"),
        (lambda: entities.character(b).teleport((9, 9, 9)), "detach it first"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()
        assert (everything(entities), entities.revision) == (before, revision)
    entities.attach([a, b], [b, d])  # in one call a parent and its child may change places
    assert [entities.get(each).parent for each in (a, b, c)] == [b, d, b]


@pytest.mark.parametrize("name", ["attach", "detach", "destroy"])
def test_an_interrupted_call_happens_whole_or_not_at_all(name):
    def scene():
        entities = Entities(floor_world())
        entities.create_many([(n, 0, 0) for n in range(4)], profile=MINECRAFT, velocity=(0.1, 0, 0))
        entities.attach([2, 3], [1, 2], (0, -0.2, 1))
        return entities, lambda: getattr(entities, name)(*([2, 1], [4, 3]) if name == "attach" else (2,))

    entities, call = scene()
    outcomes = [everything(entities)]
    points = fail_at(0, call)
    outcomes.append(everything(entities))
    for point in range(1, points, 1 + points // 150):
        entities, call = scene()
        fail_at(point, call)
        assert everything(entities) in outcomes


@pytest.mark.parametrize("follows", [False, True])
def test_a_mount_walks_as_it_would_alone(follows):
    def ride(has_riders):
        world = floor_world()
        world.fill((-9, 2, 2), (9, 4, 4), "stone")
        entities = Entities(world)
        mount = entities.create((0.5, 0, 0.5), profile=MINECRAFT)
        riders = entities.create_many([ORIGIN] * 3, profile=MINECRAFT) if has_riders else []
        entities.attach(riders, mount, [(0, 0, 0.3), (0.1, 0, 0), (0, 2, 0)][: len(riders)] or None)
        entities.set_inputs([mount, *riders], forward=1)
        if follows:
            entities.follow(mount, Navigator(world, MINECRAFT).find_path((0.5, 0, 0.5), (0.5, 0, 9.5)))
        steps(entities, 60)
        assert not has_riders or entities.get(riders[2]).position == entities.get(mount).position + (0, 2, 0)
        assert not len(entities.poll_events().began)
        return entities.get(mount).position

    assert ride(True) == ride(False)
    assert ride(True).z > 9


def test_attaching_ends_a_way_and_a_fall_but_not_flight():
    world = floor_world()
    entities = Entities(world)
    mob, bat = entities.create_many([(0.5, 30, 0.5)] * 2, profile=MINECRAFT, flying=[False, True])
    entities.follow(mob, Navigator(world, MINECRAFT).find_path(ORIGIN, (5, 0, 5)))
    steps(entities, 15)
    entities.attach([mob, bat], entities.create((0, 1, 0)))
    entities.detach([mob, bat])
    status = entities.get_status([mob, bat])
    assert (status.following.any(), status.fall_distance.any(), status.flying.tolist()) == (False, False, [False, True])


@pytest.mark.parametrize("kind", ["item", "frozen", "walker", "projectile"])
def test_components_rest_while_attached_and_act_again_afterwards(kind):
    entities = Entities(floor_world())
    child = entities.create(ORIGIN, **KINDS[kind])
    entities.attach(child, entities.create((0, 5, 0)))
    entities.configure(child, layer=3)
    steps(entities, 5)
    assert (entities.get(child).position, entities.get(child).frozen) == ((0, 5, 0), kind == "frozen")
    entities.detach(child)
    steps(entities, 40)
    assert entities.get(child).position.y == pytest.approx(5 if kind == "frozen" else 0, abs=0.3)


@pytest.mark.parametrize("root", ["point", "walker", "item", "projectile", "lift"])
def test_a_projectile_hits_a_moving_zone_unless_its_owner_is_of_that_family(root):
    for owner in None, "root", "sibling":
        entities = Entities(World())
        falls = {"gravity": 0} if root in ("item", "projectile") else {"flying": True} if root == "walker" else {}
        parent = entities.create((-2, 0, 0), velocity=(4, 0, 0), **KINDS[root] | falls)
        zone, sibling = entities.create(ORIGIN, collider=BALL), entities.create(ORIGIN)
        entities.attach([zone, sibling], parent, (0, 5, 0))
        shooter = {"root": parent, "sibling": sibling}.get(owner)
        arrow = entities.create((0, 5, -3), projectile=True, velocity=(0, 0, 6), owner=shooter)
        assert [each.hit.entity for each in entities.step()] == ([] if owner else [zone])
        for _ in range(0 if owner else 3):
            entities.step()
            assert math.dist(entities.get(arrow).position, entities.get(zone).position) == pytest.approx(0.3, abs=1e-4)
        assert entities.raycast(entities.get(zone).position + (0, 3, 0), (0, -1, 0), 3).entity == zone


def test_a_rider_shoots_through_its_solid_mount_and_a_projectile_through_its_own_children():
    entities = Entities(floor_world())
    boat, rider = entities.create((0, 1, 0), **KINDS["lift"]), entities.create(ORIGIN, profile=MINECRAFT)
    arrow = entities.create((0.2, 3, 0.2), projectile=True, velocity=(0, -0.7, 0), owner=rider)
    entities.attach([rider, entities.create(ORIGIN, collider=CUBE)], [boat, arrow], [(0, 1, 0), (0, -0.9, 0)])
    assert [each.hit.cell for each in steps(entities, 9)] == [(0, -1, 0)]


def test_triggers_meet_a_child_on_its_way_but_not_on_a_teleport_or_in_its_family():
    entities = Entities()
    gate = entities.create((0, 4.5, 5), collider=CUBE, trigger=True)
    car, rider = entities.create(ORIGIN, velocity=(0, 0, 10), collider=CUBE), entities.create(ORIGIN)
    entities.attach(
        [rider, entities.create(ORIGIN, collider=vc.Sphere(ORIGIN, 3), trigger=True, mask=2)], car, (0, 5, 0)
    )
    entities.configure([rider, car], layer=3)
    entities.step()
    assert entities.poll_events().began.tolist() == [[gate, rider]]
    entities.teleport(car, ORIGIN)
    entities.step()
    assert entities.poll_events().began.tolist() == []


def test_a_child_is_drawn_with_its_parent():
    entities = Entities(floor_world())
    mount, rider = entities.create_many([ORIGIN, (9, 0, 9)], profile=MINECRAFT)
    entities.set_inputs(mount, Input(forward=1, jump=True))
    for call in [lambda: entities.attach(rider, mount), lambda: entities.teleport(mount, (5, 1, 5))] * 2:
        steps(entities, 2)
        call()
        assert entities.get_positions(rider, share=0.2).tolist() == list(entities.get(rider).position)
        for _ in range(3):
            entities.step()
            drawn = entities.get_positions([mount, rider], share=0.2)
            assert drawn[1] - drawn[0] == pytest.approx((0, 1.8, 0))


@pytest.mark.parametrize("by_destroying", [False, True])
def test_a_child_leaves_to_the_nearest_clear_place(by_destroying):
    world, generator = floor_world(), np.random.default_rng(0)
    for cell in generator.integers((-3, 0, -3), (4, 4, 4), (90, 3)):
        world.set_block(cell, "stone")
    entities, body = Entities(world), Body(width=1, height=1)
    for place in generator.uniform((-3, 0, -3), (3, 3, 3), (40, 3)):
        parent, child, hat = entities.create(place), entities.create(ORIGIN, **KINDS["item"]), entities.create(ORIGIN)
        entities.attach([child, hat], [parent, child])
        entities.destroy(parent) if by_destroying else entities.detach(child)
        assert entities.get(child).position == pytest.approx(world.free_position(body, place))
        assert entities.get(hat).position == entities.get(child).position + (0, 1, 0)


def test_a_rider_leaves_a_solid_parent_unless_that_is_destroyed():
    entities = Entities(floor_world())
    for leave, height in (entities.detach, 6), (lambda rider: entities.destroy(rider - 1), 5.75):
        boat = entities.create((9 * len(entities), 5, 0), **KINDS["lift"])
        rider = entities.create(ORIGIN, profile=MINECRAFT)
        entities.attach(rider, boat, (0, 0.75, 0))
        leave(rider)
        assert entities.get(rider).position.y == pytest.approx(height)


@pytest.mark.parametrize("kind", ["walker", "item"])
def test_a_rider_that_leaves_its_mount_on_a_moving_deck_stays_aboard(kind):
    world = World()
    deck = world.add_box(vc.AABB((-3, -1, -3), (3, 0, 3)))
    entities = Entities(world)
    mount, rider = entities.create(ORIGIN, profile=MINECRAFT), entities.create(ORIGIN, **KINDS[kind] | {"mask": 0})
    entities.attach(rider, mount, (1, 2, 0))
    for tick in range(60):
        if tick == 10:
            assert entities.get(rider).velocity == pytest.approx((0, 0, 0.8))
            entities.detach(rider)
        world.move_solid(deck, (0, 0, 0.8))
        entities.step()
    assert entities.get(rider).position - deck.position == pytest.approx((1, 0, 0), abs=0.01)


def test_a_child_rides_over_unloaded_land_and_waits_there_once_detached():
    world = streamed_floor((0, 0))
    entities = Entities(world)
    cart, rider = entities.create((8, 0, 8), velocity=(0, 0, 1)), entities.create(ORIGIN, profile=MINECRAFT)
    entities.attach(rider, cart, (12, 1, 0))
    steps(entities, 3)
    entities.detach(rider)
    steps(entities, 3)
    assert (entities.get(rider).position, entities.get_status(rider).hit_unloaded) == ((20, 1, 11), True)
    load_all(world)
    steps(entities, 20)
    assert entities.get_status(rider).on_ground


def test_families_outlast_packing_a_new_rate_and_copies():
    entities = Entities(floor_world())
    litter = entities.create_many(np.zeros((300, 3)))
    mount, rider = entities.create_many([ORIGIN] * 2, profile=MINECRAFT, velocity=(0.3, 0, 0))
    entities.attach(litter, rider)
    entities.attach(rider, mount)
    entities.destroy(litter)
    entities.rate = 60
    assert entities.get(rider).velocity == entities.get(mount).velocity == pytest.approx((0.1, 0, 0))
    for each in entities, copy.deepcopy(entities):
        each.copy_states(each.create((5, 5, 5), profile=MINECRAFT), mount)
        assert each.get(rider).position == pytest.approx((5, 6.8, 5))


@pytest.mark.parametrize(
    ("parents", "message"),
    [
        ([1, 0, 0, 0], "cycle"),
        ([2, 3, 1, 0], "cycle"),
        ([2, 3, 2, 0], "cycle"),
        ([0, 9, 0, 0], "parent that does not exist"),
        ([0, 4, 0, 0], "parent that does not exist"),
        ([0, -1, 0, 0], "parent"),
        ([0, 0, 0, 1], "is solid"),
    ],
)
def test_a_damaged_family_is_refused(parents, message, tmp_path):
    entities, path = Entities(World()), tmp_path / "game.vcw"
    entities.create_many([ORIGIN] * 5, collider=CUBE, solid=[False] * 4 + [True])
    entities.destroy(4)
    entities.attach(2, 1)
    save_game(path, entities.world, entities=entities)
    file = GameFile(path.read_bytes())
    file.tables["entities"]["link.parent"][:, 0] = parents
    path.write_bytes(file.to_bytes())
    with pytest.raises(FormatError, match=message):
        load_game(path)


def test_the_children_of_a_driven_walker_go_with_its_ticks_and_its_yaw():
    entities = Entities(floor_world())
    hero, sword = entities.create(ORIGIN, profile=MINECRAFT, yaw=10), entities.create(ORIGIN, collider=BALL)
    entities.attach(sword, hero, (0, 1, 2))
    player = entities.character(hero)
    for call, yaw in [
        (lambda: player.move((1, 0, 0)), 10),
        (lambda: player.tick(Input(forward=1, yaw=90)), 90),
        (lambda: player.advance(0.2, Input(forward=1, yaw=-45)), -45),
        (lambda: player.advance(0.001, Input(yaw=170)), 170),
        (entities.step, 170),
        (lambda: player.teleport((5, 3, 5)), 170),
        (lambda: player.knock_back((1, 0, 0)), 170),
        (lambda: entities.set_inputs(hero, forward=1), 10),
    ]:
        call()
        place = player.position + turned((0, 1, 2), yaw)
        assert (entities.get(hero).yaw, entities.get(sword).position) == (yaw, pytest.approx(place))
        assert entities.get(sword).velocity.x == player.velocity.x
        assert entities.overlapping(vc.Sphere(place, 0.01)).tolist() == [sword]


@pytest.mark.parametrize("rate", [20, 60])
def test_a_riding_player_keeps_its_loop_and_is_drawn_with_its_mount(rate):
    entities = Entities(floor_world(), rate=rate)
    horse, hero = entities.create_many([ORIGIN, (3, 0, 0)], profile=MINECRAFT)
    player, ticks = entities.character(hero), 0
    player.advance(0.1, Input(forward=1))
    entities.attach(hero, horse)
    entities.set_inputs(horse, forward=1, jump=True)
    for _ in range(144):
        due = player.advance(1 / 144, Input(forward=-1, jump=True, sneak=True, yaw=33))
        assert player.position == pytest.approx(entities.get(horse).position + (0, 1.8, 0))
        steps(entities, due)
        ticks += due
        seat = entities.get_positions(horse, share=player.tick_share) + np.array([0, 1.8, 0])
        assert (player.smooth_position, player.eye) == (pytest.approx(seat), pytest.approx(np.add(seat, (0, 1.62, 0))))
    assert (ticks, entities.get(hero).yaw, player.fall_distance) == (rate, 33, 0)
    for call in (
        lambda: player.move((1, 0, 0)),
        lambda: player.knock_back((1, 0, 0)),
        lambda: setattr(player, "velocity", (1, 0, 0)),
        lambda: setattr(player, "position", ORIGIN),
    ):
        with pytest.raises(ValueError, match="detach it first"):
            call()
    twin = player.copy()
    entities.detach(hero)
    for each in player, twin:
        each.advance(2, max_ticks=200)
        assert each.on_ground


@pytest.mark.parametrize("offset", [None, (0, -1, 0), (0.7, 0, 0)])
def test_a_crate_moves_as_it_would_without_a_rider(offset):
    def slide(has_rider):
        entities = Entities(floor_world())
        crate = entities.create((0, 3, 0), velocity=(0.3, 0.3, 0), **KINDS["crate"])
        if has_rider:
            entities.attach(entities.create(ORIGIN, profile=MINECRAFT), crate, offset)
        steps(entities, 30)
        return entities.get(crate).position

    assert slide(True) == slide(False)
