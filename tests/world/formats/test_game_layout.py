"""The table of saved names: it covers every field, is documented, and tolerates other releases."""

import dataclasses
import inspect

import numpy as np
import pytest

import voxelcollide
from tests.support.game_files import VERSION_2, GameFile
from tests.support.scenes import DATA
from voxelcollide import ConvexShape
from voxelcollide.kernels.entities import crowd
from voxelcollide.kernels.runtime import dtype_of
from voxelcollide.kernels.scene.records import SolidPose
from voxelcollide.world import MINECRAFT, Effects, Entities, Input, Profile, World, load_game
from voxelcollide.world._character.clock import Clock
from voxelcollide.world._entities.table import ROW_TYPES
from voxelcollide.world._formats.vcw import game_layout
from voxelcollide.world._formats.vcw.fields import part_of


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.vcw"


def unsaved(arrays, fields):
    """The parts of these arrays that no field has as its place."""

    def leaves(name, array):
        if array.dtype.names is None:
            yield name, array
        for part in array.dtype.names or ():
            yield from leaves(f"{name}.{part}", array[part])

    for field in fields.values():
        part_of(arrays, field)[...] = 1
    return [name for column, array in arrays.items() for name, leaf in leaves(column, array) if not leaf.all()]


def test_every_column_and_each_of_its_fields_is_saved_or_a_cache():
    """If this fails, give what you added a name in game_layout.py and in docs/vcw.md."""
    arrays = {name: np.zeros(1, dtype_of(row)) for name, row in ROW_TYPES.items()}
    assert unsaved(arrays, game_layout.ENTITY_FIELDS) == list(game_layout.CACHE_COLUMNS)
    assert unsaved({"poses": np.zeros(1, dtype_of(SolidPose))}, game_layout.POSE_FIELDS) == []
    places = [(field.place, field.bit) for field in game_layout.ENTITY_FIELDS.values()]
    assert len(set(places)) == len(places)


def test_every_flag_is_saved_implied_or_a_cache():
    known = game_layout.IMPLIED_FLAGS | game_layout.CACHE_FLAGS
    known |= sum(field.bit for field in game_layout.ENTITY_FIELDS.values() if field.place == ("flags",))
    flags = {name: bit for name, bit in vars(crowd).items() if name.isupper() and type(bit) is int and bit > 0}
    assert [name for name, bit in flags.items() if bit & ~known] == []


def test_every_effect_is_saved():
    saved = [name for name in game_layout.ENTITY_FIELDS if name.startswith("effects.")]
    assert saved == [f"effects.{field.name}" for field in dataclasses.fields(Effects)]


def test_every_field_of_a_profile_an_input_a_clock_and_a_shape_is_saved():
    assert {*game_layout.PROFILE_FIELDS.values()} == {field.name for field in dataclasses.fields(Profile)}
    assert {*game_layout.INPUT_FIELDS.values()} == {field.name for field in dataclasses.fields(Input)}
    assert {*game_layout.CLOCK_FIELDS.values()} == {*Clock._fields}
    shapes = [kind for kind in vars(voxelcollide).values() if inspect.isclass(kind) and issubclass(kind, ConvexShape)]
    arguments = {kind: tuple(inspect.signature(kind).parameters) for kind in shapes if kind is not ConvexShape}
    assert dict(game_layout.SHAPES.values()) == arguments


def test_every_saved_name_is_documented():
    page = (DATA.parent.parent / "docs" / "vcw.md").read_text(encoding="utf-8")
    names = [*game_layout.ENTITY_FIELDS, *game_layout.POSE_FIELDS, *game_layout.PROFILE_FIELDS, *game_layout.SHAPES]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_a_missing_name_has_its_default_and_an_unknown_one_is_ignored(path):
    file = GameFile(VERSION_2.read_bytes())
    saved = file.tables["entities"]
    file.tables["entities"] = {"mood": saved["position"], "id": saved["id"], "position": saved["position"]}
    file.tables["entities"]["profile"] = saved["profile"]
    file.tables["weather"] = {"rain": np.ones((2, 1))}
    file.index["entities"].update(profiles=[{"mood": 1}] * 2, clocks=[])
    path.write_bytes(file.to_bytes())
    loaded = load_game(path).entities
    fresh = Entities(World())
    for id, profile in (13, None), (31, MINECRAFT):
        same = fresh.get(fresh.create(loaded.get(id).position, profile=profile))
        assert loaded.get(id) == dataclasses.replace(same, id=id)
