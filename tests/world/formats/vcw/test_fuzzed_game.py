"""Random damage, under a good checksum, to the game that holds all of version 5. It is refused, or can be played."""

import copy
import math
import os
import random

import numpy as np
import pytest

from tests.support.compiled.kernel_mode import INTERPRETED
from tests.support.files.damage import ODD_JSON, with_odd_value
from tests.support.files.game_files import GameFile, everything
from tests.support.scenes import DATA
from voxelcollide import AABB, FormatError
from voxelcollide.world import Input, load_game, save_game
from voxelcollide.world._formats.vcw import game_layout
from voxelcollide.world._formats.vcw.fields import saved_places, type_of

ROUNDS = 1 if INTERPRETED else int(os.environ.get("VOXELCOLLIDE_FUZZ_ROUNDS", "25"))
GOOD = GameFile((DATA / "version-5-all.vcw").read_bytes())
PLACES = {name: saved_places(row, "") for name, row in game_layout.TABLES.items()}
PLACES["entities"] = game_layout.ENTITY_FIELDS
INTEGERS = [0, 1, 1, -1, 2, 3, 5, 24, 30, 39, 53, 58, 255, 2**21, 2**21 - 1, -(2**21), 2**53, 2**62, 2**63 - 1]
FLOATS = [0, -0.0, 1, -1, 0.5, 0.25, 5e-324, 1e-160, 1e-9, 0.001, 0.999999, 64, -99, 1e5, 2**25, 1e18, 1e308, -1e308]


def values_of(file, table, name):
    """A field's array, which is added if the file left it out."""
    fields = file.tables[table]
    if name not in fields:
        place = PLACES[table][name]
        fields[name] = np.full((len(next(iter(fields.values()))), 1), place.field.default, type_of(place))
    return fields[name]


def odd_fields(file, chance):
    """Most values are within their field's range, and many at an end of it."""
    table = chance.choice(["entities"] * 8 + ["waypoints"] * 2 + sorted(file.tables))
    row = chance.randrange(len(next(iter(file.tables[table].values()))))
    for _ in range(chance.choice([1, 1, 2, 3, 6])):
        name = chance.choice(sorted(PLACES.get(table, file.tables[table])))
        values = values_of(file, table, name)
        odd = [*FLOATS, math.inf, math.nan] if values.dtype.kind == "f" else INTEGERS
        if table in PLACES and chance.random() < 0.95:
            field = PLACES[table][name].field
            odd = [each for each in [*odd, *[field.low, field.high] * 3] if field.low <= each <= field.high]
            odd = [0, 1, 1] if PLACES[table][name].hint is bool else odd
        if values.dtype.kind != "f":
            odd = [each for each in odd if np.iinfo(values.dtype).min <= each <= np.iinfo(values.dtype).max]
        rows = chance.choice([row, row, slice(None), slice(row, None, 3)])
        values[rows, chance.choice([slice(None), chance.randrange(values.shape[1])])] = chance.choice(odd)


def borrowed_fields(file, chance):
    """Every value is a likely one, but they do not belong together."""
    fields = file.tables[chance.choice(["entities"] * 4 + ["waypoints", "poses", "bends"])]
    count = len(next(iter(fields.values())))
    source, target = chance.randrange(count), chance.randrange(count)
    for name in chance.sample(sorted(fields), chance.randint(1, len(fields) // 2)):
        if name != "id":
            fields[name][target] = fields[name][source]


def missing_parts(file, chance):
    table = chance.choice(["entities"] * 6 + sorted(file.tables))
    fields, way = file.tables[table], chance.random()
    if way < 0.1:
        del file.tables[table]
    elif way < 0.6:
        del fields[chance.choice(sorted(fields))]
    else:
        count = len(next(iter(fields.values())))
        start = chance.choice([0, chance.randrange(count)])
        gone = slice(start, chance.choice([start + 1, start + 1, count]))
        file.tables[table] = {name: np.delete(values, gone, axis=0) for name, values in fields.items()}


def odd_index(file, chance):
    entry = file.index["entities"]
    holder, key = chance.choice(
        [(entry, key) for key in [*entry, "guides", "guides", "pasts", "profiles", "clocks"]]
        + [(file.index, key) for key in ("ships", "solids", "solids", "blocks", "behaviours", "last_solid_id")]
    )
    odd = chance.choice([ODD_JSON, INTEGERS, FLOATS, [True, False]])
    changed = with_odd_value({key: holder.pop(key)}, odd, chance)
    holder.update(changed)


def reordered_index(file, chance):
    entry = file.index["entities"]
    items = chance.choice([*(entry[key] for key in ("guides", "pasts", "profiles", "colliders")), file.index["solids"]])
    one, other = chance.choice(items), chance.choice(items)
    for key in chance.sample(sorted(one), min(chance.randint(1, 2), len(one))):
        other[key] = one[key]
    if chance.random() < 0.2:
        items.remove(one)


DAMAGE = [odd_fields, borrowed_fields, missing_parts, odd_index, reordered_index]


def play(game):
    world, entities = game.world, game.entities
    everything(entities)
    entities.poll_events()
    for tick in range(4):
        entities.step()
        for id in entities.ids[entities.get_status(entities.ids).driven].tolist():
            entities.character(id).advance(1.2 / entities.rate, Input(forward=1, jump=tick == 1))
        if world.streamed and tick == 1:
            world.set_loaded((2, 0))
        if tick == 2:
            entities.destroy([id for id in (25, 29) if id in entities])  # parents
    entities.poll_events()
    entities.contacts()
    entities.raycast((8, 30, 16), (0, -1, 0), 40, with_world=True)
    world.overlaps(AABB((0, 19, 10), (9, 21, 20)))
    everything(entities)
    assert np.isfinite([entities.get_positions(entities.ids), entities.get_velocities(entities.ids)]).all()


def refusal(path):
    """The message, or else the game is played, saved and loaded again."""
    try:
        game = load_game(path)
    except FormatError as error:
        return str(error)
    play(game)
    save_game(path, game.world, entities=game.entities)
    load_game(path)
    return None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("damage", DAMAGE)
def test_whatever_loads_can_be_played_and_saved(tmp_path, damage):
    path = tmp_path / "a"
    for seed in range(ROUNDS):
        file = copy.deepcopy(GOOD)
        damage(file, random.Random(seed))
        path.write_bytes(file.to_bytes())
        message = refusal(path)
        assert message is None or (message.isprintable() and message.startswith(str(path)))


def test_a_game_that_has_no_id_left_for_its_solids_is_refused(tmp_path):
    file = copy.deepcopy(GOOD)
    file.index["last_solid_id"] = 2**53
    del file.tables["entities"]["solid_id"]
    (tmp_path / "a").write_bytes(file.to_bytes())
    assert "the id of an entity's solid" in refusal(tmp_path / "a")


def test_a_field_whose_places_all_claim_to_be_in_the_open_leads_nobody_out_of_the_world(tmp_path):
    file = copy.deepcopy(GOOD)
    file.tables["waypoints"]["setting"][:] = 2
    (tmp_path / "a.vcw").write_bytes(file.to_bytes())
    play(load_game(tmp_path / "a.vcw"))
