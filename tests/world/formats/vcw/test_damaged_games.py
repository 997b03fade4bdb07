"""A saved game that is damaged under its checksum raises FormatError, or else loads as a game that can be played."""

import copy
import math
import os
import random

import numpy as np
import pytest

from tests.support.compiled.kernel_mode import INTERPRETED
from tests.support.files.damage import ODD_JSON, damaged, with_odd_value
from tests.support.files.game_files import VERSION_2, GameFile, everything
from voxelcollide.world import FormatError, Input, load_game, save_game

ROUNDS = 2 if INTERPRETED else int(os.environ.get("VOXELCOLLIDE_FUZZ_ROUNDS", "60"))
GOOD = GameFile(VERSION_2.read_bytes())
ODD_NUMBERS = {
    "uint8": [0, 1, 1, 1, 2, 255],
    "int64": [0, 1, -1, -2, 2, 3, 6, 9, 14, 31, 1000, 2**25, 2**32 - 1, 2**53, 2**62, 2**63 - 1, -(2**63)],
    "float64": [0, -0.0, 1, -1, 0.5, 2, 5e-324, 1e-160, 1e-9, 99, 1e5, -2e5, 2**25, 5e8, 1e308, math.inf, math.nan],
}


def put(name, entity, value):
    def change(file):
        fields = file.tables["entities"]
        fields[name][fields["id"][:, 0] == entity] = value

    return change


def entry(file):
    return file.index["entities"]


REFUSALS = {
    "do not ascend": put("id", 2, 1),
    "ascend to next_id": lambda file: entry(file).update(next_id=32),
    "position must be": put("position", 1, math.nan),
    "velocity must be": put("velocity", 1, 1e9),
    "frozen must be": put("frozen", 1, 2),
    "walker.pose must be": put("walker.pose", 18, 3),
    "more than one of flying": lambda file: file.tables["entities"].update({"walker.gliding": np.ones((31, 1), "u1")}),
    "input.pitch must be": lambda file: file.tables["entities"].update({"input.pitch": np.full((31, 1), 91.0)}),
    "watch.past must be": put("watch.past", 18, -1),
    "collider that does not exist": put("collider", 1, 11),
    "profile that does not exist": put("profile", 18, 2),
    "past that does not exist": put("watch.past", 18, 99),
    "no projectile": put("landed", 18, 1),
    "no walker": put("driven", 1, 1),
    "is not solid": put("solid_id", 2, 8),
    "solid entity needs a collider": put("collider", 1, -1),
    "cannot both have a profile and be dynamic": put("dynamic", 19, 1),
    "pushable entity must": put("pushable", 13, 1),
    "with no force": put("walker.pressed_solid", 21, 3),
    "no driven walker": lambda file: entry(file)["clocks"][0].update(entity=18),
    "two clocks": lambda file: entry(file)["clocks"].extend(entry(file)["clocks"]),
    "share of a clock": lambda file: entry(file)["clocks"][0].update(share=9),
    "unknown type 'torus'": lambda file: entry(file)["colliders"][0].update(type="torus"),
    "width must be": lambda file: entry(file)["profiles"][0].update(width=0),
    "their table has": lambda file: entry(file)["pasts"][0].update(poses=0),
    "solids are out of order": lambda file: file.tables["poses"]["solid"].fill(1),
    "inside out": lambda file: file.tables["poses"]["bounds"].put(0, 999),
    "not perpendicular": lambda file: file.tables["poses"]["axes"].put(1, 0.5),
    "polled pairs": lambda file: file.tables["polled"]["pair"].fill(1),
    "lacks 'position'": lambda file: file.tables["entities"].pop("position"),
    "lacks 'polled'": lambda file: file.tables.pop("polled"),
    "drag must have the type float64": lambda file: file.tables["entities"].update(drag=np.ones((31, 1), np.int64)),
    "unknown type 'float32'": lambda file: file.tables["entities"].update(drag=np.ones((31, 1), np.float32)),
    "data is nan": lambda file: file.index.update(data=math.nan),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_bad_games_are_refused_by_name_and_cause(tmp_path, cause):
    file = copy.deepcopy(GOOD)
    REFUSALS[cause](file)
    (tmp_path / "bad.vcw").write_bytes(file.to_bytes())
    with pytest.raises(FormatError, match=rf"bad\.vcw: .*{cause}"):
        load_game(tmp_path / "bad.vcw")


def test_tables_that_claim_too_much_are_refused_unread(tmp_path):
    (tmp_path / "a").write_bytes(GOOD.to_bytes(lambda listing: [table | {"rows": 2**31} for table in listing]))
    with pytest.raises(FormatError, match="too large"):
        load_game(tmp_path / "a")


def odd_numbers(file, chance):
    file.tables["entities"]["frozen"].fill(0)
    for _ in range(chance.choice([1, 1, 2, 3])):
        values = chance.choice([array for fields in file.tables.values() for array in fields.values()])
        rows = chance.choice([slice(None), chance.randrange(len(values)), chance.randrange(len(values))])
        values[rows, chance.randrange(values.shape[1])] = chance.choice(ODD_NUMBERS[values.dtype.name])
    return file.to_bytes()


def swapped_rows(file, chance):
    """Every value is a likely one, but they do not belong together."""
    for values in chance.sample([array for fields in file.tables.values() for array in fields.values()], 4):
        values[:] = values[chance.sample(range(len(values)), len(values))]
    return file.to_bytes()


def odd_bytes(file, chance):
    values = chance.choice([array for fields in file.tables.values() for array in fields.values()])
    data = damaged(values.tobytes(), chance).ljust(values.nbytes, b"\0")
    values.flat = np.frombuffer(data, values.dtype, values.size)
    return file.to_bytes()


def odd_entry(file, chance):
    file.index["entities"] = with_odd_value(entry(file), ODD_JSON, chance)
    return file.to_bytes()


def odd_listing(file, chance):
    return file.to_bytes(lambda listing: with_odd_value(listing, ODD_JSON, chance))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("damage", [odd_numbers, swapped_rows, odd_bytes, odd_entry, odd_listing])
def test_whatever_loads_can_be_played_and_saved(tmp_path, damage):
    path = tmp_path / "a"
    chance = random.Random(damage.__name__)
    messages = []
    for _ in range(ROUNDS):
        path.write_bytes(damage(copy.deepcopy(GOOD), chance))
        try:
            game = load_game(path)
        except FormatError as error:
            messages.append(str(error))
        else:
            play(game.entities)
            save_game(path, game.world, entities=game.entities)
    assert all(message.isprintable() and message.startswith(str(path)) for message in messages)
    assert INTERPRETED or messages


def play(entities):
    entities.step()
    for id in 18, 31, 32:
        if id in entities and entities.get(id).profile:
            entities.character(id).advance(0.06, Input(forward=1))
    entities.step()
    entities.poll_events()
    entities.raycast((40, 9, 12), (0, -1, 0), 20, with_world=True)
    everything(entities)
    assert np.isfinite([entities.get_positions(entities.ids), entities.get_velocities(entities.ids)]).all()
