"""The table of kinds, and kinds together with the rest of `Entities`."""

import pickle

import numpy as np
import pytest

from tests.support.files.game_files import GameFile, everything
from tests.support.kinds import ON_RAIL, circuit, fairground, lake, launched, run
from tests.support.scenes import CUBE, DATA, floor_world
from voxelcollide import AABB, FormatError, rotation_matrix
from voxelcollide.world import ENTITY_KINDS, MINECRAFT, Components, Entities, World, load_game, save_game

ORIGIN = (0, 0, 0)
SAVED = DATA / "version-5-kinds.vcw"
NOT_WALKERS = ["item", "tnt", "falling_block", "arrow", "snowball", "boat", "minecart"]


def components_of(entity):
    return {name: getattr(entity, name) for name in Components.__annotations__}


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("zombi", "did you mean 'zombie'"),
        ("oak_boat", "did you mean 'boat'"),
        ("pearl", "'ender_pearl'"),
        ("", "item, tnt"),
    ],
)
def test_an_unknown_kind_raises_with_near_misses(name, advice):
    entities = Entities(World())
    with pytest.raises(ValueError, match=f"unknown kind '{name}'.*{advice}"):
        entities.create_many([ORIGIN] * 2, kind=["item", name])
    assert len(entities) == 0


@pytest.mark.parametrize(
    ("components", "error", "message"),
    [
        ({"kind": 3}, TypeError, "kind"),
        ({"kind": "zombie", "gravity": 0.1}, ValueError, "profile.replace"),
        ({"kind": "arrow", "rails": True}, ValueError, "rails has no effect on a projectile"),
        ({"kind": "boat", "rails": True}, ValueError, "cannot both follow rails and have paddles"),
        ({"kind": "minecart", "solid": True}, ValueError, "cannot both be solid and follow rails"),
        ({"kind": "item", "back_off": 0.1}, ValueError, "back_off has no effect"),
        ({"kind": "arrow", "liquid_drag": -1}, ValueError, "liquid_drag"),
        ({"paddles": True}, ValueError, "needs a collider"),
        ({"liquid_drag": 0.5}, ValueError, "liquid_drag has no effect on a kinematic"),
    ],
)
def test_what_makes_no_sense_raises(components, error, message):
    with pytest.raises(error, match=message):
        Entities(World()).create(ORIGIN, **components)


def test_only_walkers_and_vehicles_take_keys_and_mobs_need_a_world():
    with pytest.raises(ValueError, match="paddles or rails"):
        launched(World(), "item", ORIGIN).set_inputs(1, forward=1)
    with pytest.raises(ValueError, match="needs a world"):
        Entities().create(ORIGIN, kind="pig")


@pytest.mark.parametrize("kind", ENTITY_KINDS)
def test_a_kind_is_only_its_components(kind):
    world = circuit(lake(15, 1))
    entities = launched(world, f"minecraft:{kind.upper()}", (3, 2, 0.5), (0.3, 0, 0.1))
    own = {name: value for name, value in components_of(entities.get(1)).items() if name != "kind"}
    if own["profile"]:
        own = {name: own[name] for name in ("profile", "velocity")}
    plain = Entities(world)
    plain.create((3, 2, 0.5), **own)
    assert np.array_equal(run(entities, 1, 2), run(plain, 1, 2))
    assert (entities.get(1).kind, plain.get(1).kind) == (kind, None)


def test_one_by_one_is_the_same_as_all_at_once():
    single, batch = Entities(World()), Entities(World())
    for kind in ENTITY_KINDS * 2:
        single.create(ORIGIN, kind=kind)
    batch.create_many([ORIGIN] * len(single), kind=np.array(ENTITY_KINDS * 2))
    assert everything(single) == everything(batch)


def test_given_components_override_the_kind_and_another_kind_replaces_them():
    entities = launched(World(), "arrow", ORIGIN, gravity=0.2, collider=CUBE, layer=4, liquid_drag=None)
    arrow = entities.get(1)
    assert (arrow.gravity, arrow.collider, arrow.liquid_drag, arrow.drag) == (0.2, CUBE, None, np.float32(0.99))
    for kind in [*ENTITY_KINDS, "boat", None]:
        entities.configure(1, kind=kind)
        assert entities.get(1) == launched(World(), kind, ORIGIN, layer=4).get(1)
    entities.configure(1, collider=CUBE)
    entities.configure(1, kind=None)
    assert entities.get(1).collider == CUBE


@pytest.mark.parametrize("kind", ENTITY_KINDS)
def test_a_kind_decides_the_rate_and_adapts_to_another(kind):
    entities = Entities(World())
    entities.create(ORIGIN, kind=kind, velocity=(0.75, 0, 0))
    with pytest.raises(ValueError, match="run at 20"):
        entities.create(ORIGIN, profile=MINECRAFT.at_rate(80))
    entities.rate = 80
    assert entities.get(1) == launched(World(), kind, ORIGIN, (0.75, 0, 0), 80).get(1)


def test_a_walker_sits_on_a_seat_and_anything_else_lies_on_it():
    entities = launched(floor_world(), "boat", ORIGIN)
    children = entities.create_many([ORIGIN] * 2, kind=["player", "item"])
    entities.attach(children, 1)
    assert entities.get_positions(children)[:, 1] == pytest.approx([0.1875 - 0.6, 0.1875])
    entities.configure(1, seat_height=None)
    assert entities.get_positions(children)[:, 1] == pytest.approx([0.5625] * 2)
    entities.configure(1, kind="minecart")
    entities.detach(children[0])
    assert entities.get(children[0]).position == pytest.approx(ORIGIN, abs=1e-5)


@pytest.mark.parametrize("rate", [10, 20, 60])
def test_snapshots_pickles_and_saved_games_go_on_bit_for_bit(rate, tmp_path):
    entities = fairground(rate)
    save_game(tmp_path / "a.vcw", entities.world, entities=entities)
    state, copies = entities.snapshot(), [load_game(tmp_path / "a.vcw").entities, pickle.loads(pickle.dumps(entities))]
    run(entities, 1, 3)
    expected = everything(entities)
    entities.restore(state)
    for each in entities, *copies:
        run(each, 1, 3)
        assert everything(each) == expected


def test_the_saved_file_opens_whole():
    """It also pins the order of the kinds, by which files know them."""
    entities = load_game(SAVED).entities
    names = "item tnt falling_block arrow snowball ender_pearl boat minecart horse player zombie husk drowned skeleton"
    names += " creeper spider enderman cow pig sheep chicken wolf villager minecart minecart boat boat horse"
    assert [entities.get(id).kind for id in range(1, 29)] == names.split()
    assert [entities.get(id).parent for id in (29, 30, 31)] == [24, 26, 28]
    assert (entities.get(28).profile.charges_jump, entities.get(26).input.left) == (True, 0.5)
    assert entities.get_status(24).on_rail
    assert entities.world.block_type("maglev").rail_power == "boost"


def test_a_kind_from_a_later_release_is_refused(tmp_path):
    file = GameFile(SAVED.read_bytes())
    file.tables["entities"]["kind"] = np.full_like(file.tables["entities"]["kind"], len(ENTITY_KINDS) + 1)
    (tmp_path / "a.vcw").write_bytes(file.to_bytes())
    with pytest.raises(FormatError, match="a kind that this release does not know"):
        load_game(tmp_path / "a.vcw")


def test_rails_of_an_older_file_carry_carts(tmp_path):
    circuit(floor_world(reach=15)).save(tmp_path / "a.vcw")
    file = GameFile((tmp_path / "a.vcw").read_bytes())
    for name in "rail", "rail_power":
        file.index["behaviours"].remove(name)
        for block in file.index["blocks"]:
            block.pop(name, None)
    (tmp_path / "a.vcw").write_bytes(file.to_bytes())
    entities = launched(load_game(tmp_path / "a.vcw").world, "minecart", (6.5, ON_RAIL, 6.5), (0.1, 0, 0))
    assert run(entities, 1, 5)[:, 1].max() > 1


def closed_yard(rng):
    """A room with a circuit, a pool and clutter, and with a turntable and a ramp."""
    world = World()
    world.fill((-8, -3, -8), (16, 8, 10), "stone")
    world.fill((-7, 0, -7), (15, 7, 9), "air")
    world.fill((-7, -2, -7), (-1, -1, -1), "water")
    clutter = ["stone", "cobweb", "slime_block", "soul_sand", "ice", "oak_fence", "stone_slab", "water[level=3]"]
    clutter += [f"rail[shape={shape}]" for shape in ("ascending_east", "north_west", "east_west", "ascending_north")]
    for cell in rng.integers((-7, 0, -7), (16, 2, 10), (90, 3)):
        world.set_block(cell, rng.choice(clutter))
    world.add_mesh([[(2, 0, -7), (2, 0, -3), (7, 2, -5)]])
    return circuit(world), world.add_box(AABB((-2, 0, -2), (2, 0.3, 2)), (11, 3, -4))


@pytest.mark.parametrize(("seed", "rate"), list(enumerate([20, 20, 10, 60])))
def test_in_a_busy_room_nothing_escapes_and_neither_sleep_nor_threads_matter(seed, rate):
    rng = np.random.default_rng(seed)
    world, table = closed_yard(rng)
    both = [Entities(world, rate=rate) for _ in range(2)]
    places, kinds = rng.uniform((-6, 4, -6), (15, 6, 9), (150, 3)), rng.choice([*NOT_WALKERS, *["minecart"] * 3], 150)
    for entities in both:
        ids = entities.create_many(places, kind=kinds)
    steered = ids[np.isin(kinds, ["boat", "minecart"])]
    for tick in range(900):
        if tick % 300 < 60:
            world.place_solid(table, rotation=rotation_matrix((0, 1, 0), tick))
        if tick % 40 == 0:
            chosen, velocities = rng.choice(ids, 9), rng.normal(0, rng.choice([0.2, 4]), (9, 3))
            vehicle, keys = rng.choice(steered), rng.integers(-1, 2, 2)
            world.set_block(rng.integers((-7, 0, -7), (16, 1, 10)), "air")
            for entities in both:
                entities.set_velocities(chosen, velocities)
                entities.set_inputs(vehicle, forward=keys[0], left=keys[1])
        both[1].restore(both[1].snapshot())  # which wakes all
        both[0].step()
        both[1].step(threads=2)
        positions = both[0].get_positions(ids)
        assert np.array_equal(positions, both[1].get_positions(ids))
        assert ((positions > (-7.001, -2.001, -7.001)) & (positions < (16.001, 8.001, 10.001))).all()
    assert everything(both[0]) == everything(both[1])
