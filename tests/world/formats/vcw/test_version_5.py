"""One file holds all that versions 4 and 5 added. The figures here are those of the game that was saved."""

import dataclasses

import numpy as np
import pytest

from tests.support.files.game_files import GameFile
from tests.support.scenes import DATA
from voxelcollide import AABB, Sphere, rotation_matrix
from voxelcollide.world import MINECRAFT, BlockType, Input, Profile, load, load_game
from voxelcollide.world._blocks.block_type import BEHAVIOURS
from voxelcollide.world._entities.entities import table_of
from voxelcollide.world._formats.vcw import game_layout
from voxelcollide.world._formats.vcw.fields import saved_places

FIXTURE = DATA / "version-5-all.vcw"
KINDS = (
    "item tnt falling_block arrow snowball ender_pearl boat minecart horse player zombie husk drowned skeleton creeper "
    "spider enderman cow pig sheep chicken wolf villager"
)
FOLLOWERS = "sailor", "flyer", "swimmer", "climber 0", "climber 1", "climber 2", "chaser", "arrived"


class Game:
    """The file's data gives the id of each entity by its name."""

    def __init__(self):
        game = load_game(FIXTURE)
        self.world, self.entities, self.ids = game.world, game.entities, game.data
        self.ship = self.world.solids[0]

    def __getitem__(self, name):
        return self.entities.get(self.ids[name])

    def status(self, name):
        return self.entities.get_status(self.ids[name])

    def character(self, name):
        return self.entities.character(self.ids[name])

    def run(self, steps):
        for _ in range(steps):
            self.entities.step()


@pytest.fixture
def game():
    return Game()


def near(value, tolerance=1e-5):
    return pytest.approx(value, abs=tolerance)


def test_every_saved_field_is_in_use_in_some_fixture():
    """A new field needs a new fixture. The writer leaves out a field that has its default in every row."""
    files = [GameFile(path.read_bytes()) for path in DATA.glob("version-[2-9]*.vcw")]
    tables = {name: saved_places(row, "") for name, row in game_layout.TABLES.items()}
    unused = [
        f"{table}: {name}"
        for table, places in (tables | {"entities": game_layout.ENTITY_FIELDS}).items()
        for name, place in places.items()
        if not any(
            np.any(file.tables.get(table, {}).get(name, place.field.default) != place.field.default) for file in files
        )
    ]
    profiles = [profile for file in files for profile in file.index.get("entities", {}).get("profiles", [])]
    for field in dataclasses.fields(Profile):
        if all(profile.get(field.name, field.default) == field.default for profile in profiles):
            unused.append(f"profile: {field.name}")
    blocks = [block for file in files for block in file.index["blocks"]]
    for name in BEHAVIOURS:
        default = getattr(BlockType("plain"), name)
        if all(np.array_equal(block.get(name, default), default) for block in blocks):
            unused.append(f"block: {name}")
    assert unused == ["trails: time"]  # only bends have one


@pytest.mark.parametrize("read", [load, lambda path: load_game(path).world], ids=["load", "load_game"])
def test_the_land_and_the_ships(read):
    world = read(FIXTURE)
    assert world.loaded_columns().tolist() == [[-1, 0], [-1, 1], [0, 0], [0, 1], [1, 0], [1, 1]]
    assert (world.spawn, world.get_block((40, 0, 0))) == ((8, 0, 2), "gold_block")
    assert [world.block_type(world.get_block(cell)) for cell in [(5, 0, 14), (-5, 0, 20), (30, 0, 1), (30, 0, 2)]] == [
        BlockType("maglev", rail="east_west", rail_power="boost", color="#00ffff"),
        BlockType("rungs", boxes=[], climbable=True, ladder_facing="west", color="#806040"),
        BlockType("lid", boxes=[], hatch_facing="south", color="#404040"),
        BlockType("ember", hurts=True, guides_falls=False, suffocates=False, color="#ff4000"),
    ]
    ship, pane, table = world.solids[:3]
    assert (ship.position, ship.layer, ship.blocks.spawn) == ((9.3125, 20, 16), 3, (0.5, 0, 0.5))
    assert ship.rotation == near(rotation_matrix((0, 1, 0), 30), 1e-15)
    assert ship.blocks.block_counts() == {"hull": 81, "oak_stairs[facing=east]": 1}
    assert [each.block_type("hull").slipperiness for each in (ship.blocks, world)] == [0.7, 0.6]
    assert (pane.position, pane.blocks.block_counts()) == ((28, 8, 28), {"glass": 1})
    assert (table.position, table.box, table.material.hurts) == ((20, 0, 4), AABB((-2, 0, -2), (2, 0.5, 2)), True)


def test_the_kinds_and_the_components(game):
    assert (game.entities.rate, len(game.entities), game.entities.create((0, 0, 0))) == (40, 57, 58)
    assert [game.entities.get(id).kind for id in range(1, 24)] == KINDS.split()
    expected = {
        "own item": {"loose": True, "grips_ice": True, "pierceable": True, "dynamic": True, "current": 2}
        | {"gravity": 0.02, "drag": 0.97, "liquid_drag": 0.9, "friction": 0.25, "buoyancy": 1.5, "seat_height": 0.75},
        "harpoon": {"pointlike": True, "thrown": True, "back_off": 0.1, "collider": Sphere((0, 0, 0), 0.25)},
        "cart": {"rails": True, "position": near((3.97882, 0.0625, 14.5)), "velocity": near((0.09704, 0, 0))},
        "boat": {"paddles": True, "yaw": near(-12.26373), "seat_height": 0.1875, "gravity": 0.01},
        "pig": {"parent": 24, "position": near((3.97882, -0.05, 14.5))},
        "rower": {"parent": 25},
        "jockey": {"parent": 26, "position": near((2, 0.79375, 6))},
        "flag": {"parent": 29, "position": near((2.25, 2.79375, 5.5)), "yaw": 45},
        "flyer": {"flying": True, "profile": MINECRAFT.replace(width=1.2).at_rate(40)},
    }
    assert {name: {key: getattr(game[name], key) for key in values} for name, values in expected.items()} == expected
    own = Profile(keeps_ground_velocity=False, mob=True, strafe_factor=0.5, back_factor=0.25, charges_jump=True)
    assert game["own walker"].profile == own.at_rate(40)


HIDDEN = {
    "cart": {"on_rail": 1, "implied.gravity": 1, "implied.friction": 1, "implied.drag": 1},
    "boat": {"spin": -6.41514, "implied.liquid_drag": 1, "implied.buoyancy": 1, "implied.dynamic": 1},
    "horse": {"walker.jump_charge": 10},
    "jockey": {"link.is_seated": 1, "link.has_yaw": 0},
    "flag": {"link.offset": (0.25, 2, -0.5), "link.is_seated": 0, "link.has_yaw": 1},
    "falling boat": {"is_aloft": 1},
    "own item": {"was_put": 1, "implied.gravity": 0},
    "harpoon": {"is_soaked": 1},
    "halted": {"halted": 1, "anchor.flown": 0.75, "walker.hit_unloaded": 1},
    "jumper": {"walker.deck": 1, "walker.deck_velocity": (0.0625, 0, 0), "walker.is_adrift": 1},
    "stuck": {"anchor.contact": (-2.50541, 0, 2.49688)},
    "cargo": {"teleports": 1},
    "climber 0": {"is_crossing": 1, "may_sprint": 1},
    "climber 1": {"is_waiting": 1, "held_up": 5, "arrived": 0},
    "arrived": {"arrived": 1},
    "rider": {"walker.carried": (-0.02369, 0, -0.03286), "walker.carried_turn": (0.0698, 0, 1.99878)}
    | {"walker.carry_ticks": 40},
    "victim": {"walker.was_crushed": 1},
    "idler": {"was_idle": 1},
    "ball": {"path.start": (16, 0.75, 7), "path.end": (16.25, 0.505, 7)},
    "runner": {"is_new": 1, "was_ticked": 1, "ticks_ahead": 2},
}


def test_what_only_a_step_reads(game):
    arrays = table_of(game.entities).contents().rows.arrays
    for name, values in HIDDEN.items():
        for field, value in values.items():
            loaded = game_layout.ENTITY_FIELDS[field].read(arrays)[game.ids[name] - 1]
            assert np.asarray(loaded, float) == near(value), (name, field)


def test_the_last_step_is_still_drawn_and_polled(game):
    assert game.entities.get_positions(game.ids["ball"], share=0) == near((16, 0.75, 7))
    assert game.entities.get_positions(game.ids["own item"], share=0) == near((6, 2, 2))  # it was put there
    runner = game.character("runner")
    assert (runner.tick_share, runner.smooth_position) == (near(0.4), near((4, 0, 10.01232)))
    events = game.entities.poll_events()
    gate, bullet = game.ids["gate"], game.ids["bullet"]
    assert [pair for pair in events.began.tolist() if gate in pair] == events.ended.tolist() == [[gate, bullet]]
    assert [gate, game.ids["sentry"]] in game.entities.collisions().tolist()  # that had been polled


def test_the_ship_has_moved_since_the_last_step_and_carries_all_aboard(game):
    game.run(1)
    assert game["cargo"].position == near((12.04455, 20, 16.73205))
    assert game["stuck"].position == near((8.39119, 20, 19.41506))
    jumper = game.character("jumper")
    for _ in range(30):
        jumper.tick()
        game.world.move_solid(game.ship, (0.0625, 0, 0))
        game.run(1)
    assert (jumper.ground_solid, game.ship.to_local(jumper.position)) == (game.ship, near((-2, 0, -2), 0.07))
    assert game.ship.to_local(game["cargo"].position) == near((2, 0, 2))


def test_what_waits_for_land_goes_on_when_it_comes(game):
    game.run(2)
    assert (game["halted"].position, game["waiting"].position) == (near((32, 5, 8)), (40.5, 3, 0.5))
    game.world.set_loaded((2, 0))
    game.run(1)
    assert game["halted"].position == near((32.5, 5, 8))  # the rest of its tick
    game.run(30)
    assert (game["waiting"].position.y, game.status("waiting").on_ground) == (1, True)


def test_the_horse_lets_go_of_a_full_charge(game):
    game.entities.set_inputs(game.ids["horse"], Input())
    game.run(17)
    assert game["horse"].position.y == near(3.12, 0.05)
    assert game["flag"].position - game["horse"].position == near((0.25, 2.79375, -0.5))


@pytest.mark.slow
def test_vehicles_and_followers_get_where_they_were_going(game):
    game.run(500)
    assert [name for name in FOLLOWERS if not game.status(name).arrived] == []
    assert game.ship.to_local(game["sailor"].position) == near((3.5, 0, -3.5), 0.05)
    assert (game["flyer"].position, game["swimmer"].position) == (
        near((26, 8, 22), 0.2),
        near((-9.25, -2.5, 3.25), 0.2),
    )
    assert [game[f"climber {n}"].position.y for n in range(3)] == [4, 4, 4]
    assert game["chaser"].position == near((8.5, 0, 22.5), 1)
    assert (game["cart"].position, game.status("cart").on_rail) == (near((21.5, 0.0625, 14.5), 0.5), True)  # braked
    assert game["pig"].position - game["cart"].position == near((0, -0.1125, 0))
    assert [game[boat].position.y for boat in ("boat", "falling boat")] == near([-0.477] * 2, 0.02)
