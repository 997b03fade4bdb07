"""The saved names: they cover every field, and allow for other releases."""

import dataclasses
import inspect

import numpy as np
import pytest

import voxelcollide
from tests.support.files.game_files import VERSION_2, VERSION_5, GameFile
from tests.support.scenes import DATA
from voxelcollide import ConvexShape
from voxelcollide.kernels.runtime import dtype_of
from voxelcollide.world import MINECRAFT, Entities, World, load_game, save_game
from voxelcollide.world._entities.columns import PLACES, ROW_TYPES
from voxelcollide.world._formats.vcw import game_layout
from voxelcollide.world._formats.vcw.fields import saved_places, type_of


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
        field.part_of(arrays)[...] = 1
    return [name for column, array in arrays.items() for name, leaf in leaves(column, array) if not leaf.all()]


def test_every_column_and_each_of_its_fields_is_declared():
    arrays = {name: np.zeros(1, dtype_of(row)) for name, row in ROW_TYPES.items()}
    assert unsaved(arrays, PLACES) == []
    for record in game_layout.TABLES.values():
        assert unsaved({"": np.zeros(1, dtype_of(record))}, saved_places(record, "")) == []


def test_no_two_fields_share_a_bit():
    arrays = {name: np.zeros(1, dtype_of(row)) for name, row in ROW_TYPES.items()}
    for place in PLACES.values():
        assert not place.read(arrays).any(), place.name
        place.write(arrays, slice(None), place.mask // (place.mask & -place.mask) if place.mask else 1)
    assert not any(place.mask >> 63 for place in PLACES.values())


def test_every_shape_is_saved():
    shapes = [kind for kind in vars(voxelcollide).values() if inspect.isclass(kind) and issubclass(kind, ConvexShape)]
    arguments = {kind: tuple(inspect.signature(kind).parameters) for kind in shapes if kind is not ConvexShape}
    assert dict(game_layout.SHAPES.values()) == arguments


def test_no_saved_name_changes_its_type_or_is_dropped():
    """The fixtures of all versions together use every name."""
    types = {}
    for file in DATA.glob("version-[2-9]*.vcw"):
        types |= {
            name: values.dtype.name for name, values in GameFile(file.read_bytes()).tables.get("entities", {}).items()
        }
    assert types == {name: type_of(place) for name, place in game_layout.ENTITY_FIELDS.items()}


@pytest.mark.parametrize("part", ["table", "field", "profile"])
def test_what_a_later_release_has_added_is_not_dropped(path, part):
    file = GameFile(VERSION_5.read_bytes())
    holder = {"table": file.tables, "field": file.tables["entities"], "profile": file.index["entities"]["profiles"][0]}
    ids = file.tables["entities"]["id"]
    holder[part]["mood"] = {"table": {"rain": ids}, "field": ids, "profile": 1}[part]
    path.write_bytes(file.to_bytes())
    with pytest.raises(voxelcollide.FormatError, match=r"mood.*upgrade voxelcollide"):
        load_game(path)


def test_a_profile_holds_only_the_fields_in_use(path):
    """Or else this release would refuse every game of a later one that adds a field."""
    world = World()
    entities = Entities(world)
    entities.create((0, 0, 0), profile=MINECRAFT.replace(width=1))
    save_game(path, world, entities=entities)
    assert GameFile(path.read_bytes()).index["entities"]["profiles"] == [{"width": 1}]


def test_a_missing_name_has_its_default_and_an_unknown_one_in_an_older_file_is_ignored(path):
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
