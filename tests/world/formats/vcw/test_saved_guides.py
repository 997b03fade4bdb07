"""The paths and flow fields that the walkers of a saved game follow."""

import math

import numpy as np
import pytest

from tests.support.files.game_files import GameFile
from tests.support.scenes import DATA
from voxelcollide.world import FormatError, load_game

FOLLOWERS = DATA / "version-3-followers.vcw"  # one walker follows a path, one a field, and one nothing


def guide(file):
    return file.index["entities"]["guides"][0]


def stretch(file):
    file.tables["waypoints"]["position"][::2] = 2.0**25


@pytest.mark.slow
def test_the_followers_of_version_3_get_to_their_goals():
    entities = load_game(FOLLOWERS).entities
    for _ in range(200):
        entities.step()
    goals = [(8.5, 0, -1.5), (8.5, 0, 2.5), (0.5, 0, -1.5)]
    assert entities.get_positions(entities.ids) == pytest.approx(np.array(goals), abs=0.01)


@pytest.mark.slow
def test_the_crowd_of_version_5_gets_up_its_ladder_and_its_flyer_arrives():
    entities = load_game(DATA / "version-5-crowd.vcw").entities
    for _ in range(800):
        entities.step()
    assert entities.get_status(entities.ids).arrived.all()
    assert entities.get_positions(entities.ids)[:, 1] == pytest.approx([6] * 6 + [9], abs=0.2)


REFUSALS = {
    "guide that does not exist": lambda file: file.tables["entities"]["guide"].fill(2),
    "leads to a later one": lambda file: file.tables["waypoints"]["next"].put(0, 1),
    "next must be": lambda file: file.tables["waypoints"]["next"].put(3, -1),
    "position must be": lambda file: file.tables["waypoints"]["position"].put(0, math.nan),
    "runout must be": lambda file: file.tables["waypoints"]["runout"].put(0, -1),
    "their table has": lambda file: guide(file).update(waypoints=1),
    "preferred waypoints": lambda file: guide(file).update(preferred=10**6),
    "spacing of a guide": lambda file: guide(file).update(spacing=0),
    "travel of a guide": lambda file: guide(file).update(travel=3),
    "columns of way": stretch,
    "lacks 'waypoints'": lambda file: file.tables.pop("waypoints"),
}


@pytest.mark.parametrize("words", REFUSALS)
def test_a_damaged_guide_is_refused(words, tmp_path):
    file = GameFile(FOLLOWERS.read_bytes())
    REFUSALS[words](file)
    (tmp_path / "game.vcw").write_bytes(file.to_bytes())
    with pytest.raises(FormatError, match=words):
        load_game(tmp_path / "game.vcw")
