"""What a renderer reads of entities."""

import numpy as np
import pytest

from tests.support.scenes import CUBE, floor_world
from voxelcollide.world import MINECRAFT, Entities, Input


@pytest.fixture
def entities():
    """A horse with a rider and a hit zone, a boat and a crate."""
    entities = Entities(floor_world())
    entities.create_many([(x, 0, 0) for x in (0, 3, 6, 9)], kind=["horse", "player", None, "boat"], yaw=[1, 2, 3, 4])
    entities.create((0, 0, 5), collider=CUBE, dynamic=True, solid=True)
    entities.attach([3, 2], 1)
    return entities


def test_yaws(entities):
    entities.set_inputs(1, yaw=50)
    entities.character(2).tick(Input(yaw=-70))
    assert entities.get_yaws(entities.ids).tolist() == [50, -70, 3, 4, 0] == [entities.get(id).yaw for id in entities]
    assert (entities.get_yaws(np.int64(4)), entities.get_yaws([]).shape) == (4, (0,))
    assert type(entities.get_yaws(4)) is float
    with pytest.raises(ValueError, match="9"):
        entities.get_yaws([1, 9])


def test_children(entities):
    entities.attach(4, 2)
    assert [entities.get_children(id).tolist() for id in entities] == [[2, 3], [4], [], [], []]
    entities.destroy(2)
    assert entities.get_children(1).tolist() == [3]
    with pytest.raises(ValueError, match="parent"):
        entities.get_children(2)
    with pytest.raises(TypeError, match="parent"):
        entities.get_children([1, 3])


@pytest.mark.parametrize(
    "change",
    [
        lambda entities: entities.configure(3, collider=CUBE),
        lambda entities: entities.attach(4, 1),
        lambda entities: entities.detach(2),
        lambda entities: entities.destroy(1),
        lambda entities: entities.restore(entities.snapshot()),
        lambda entities: setattr(entities, "rate", 60),
        lambda entities: setattr(entities.character(1), "profile", MINECRAFT.replace(width=1)),
    ],
)
def test_the_component_revision_grows(entities, change):
    before = entities.component_revision
    change(entities)
    assert entities.component_revision > before


def test_an_ordinary_frame_leaves_the_component_revision_alone(entities):
    before = entities.component_revision
    for _ in range(3):
        entities.destroy(entities.create((0, 3, 0), kind="arrow"))
        entities.create_many([(0, 3, 0)], kind="item")
        entities.set_inputs(1, forward=1)
        entities.set_velocities(5, (0.1, 0, 0))
        entities.teleport(4, (9, 2, 0))
        entities.character(2).advance(0.05, Input(yaw=5))
        entities.step()
        entities.poll_events()
    entities.destroy(3)
    assert entities.component_revision == before
