"""Places for the kinds to move in."""

import numpy as np

from tests.support.scenes import floor_world
from voxelcollide.kernels.entities.fields import ASLEEP
from voxelcollide.world import ENTITY_KINDS, Entities, Input
from voxelcollide.world._entities.entities import table_of

RATES = [10, 20, 30, 60, 144]
ON_RAIL = 1 / 16


def run(entities, ids, seconds):
    """The positions after each step."""
    places = []
    for _ in range(round(seconds * entities.rate)):
        entities.step()
        places.append(entities.get_positions(ids))
    return np.array(places)


def lake(reach=40, depth=3, liquid="water"):
    """Its surface is at y = -1/9."""
    world = floor_world(liquid, reach)
    world.fill((-reach, -depth, -reach), (reach, -1, reach), liquid)
    world.fill((-reach, -depth - 1, -reach), (reach, -depth - 1, reach), "stone")
    return world


def lay(world, first, last, shape, block="rail", **properties):
    listed = "".join(f",{name}={value}" for name, value in properties.items())
    world.fill(first, last, f"{block}[shape={shape}{listed}]")


def circuit(world):
    """A ring from (0, 0) to (12, 6), mostly of boosters, with a hump on its north side."""
    for z in 0, 6:
        lay(world, (1, 0, z), (11, 0, z), "east_west")
    for x in 0, 12:
        lay(world, (x, 0, 1), (x, 0, 5), "north_south", "powered_rail", powered="true")
    for x, z, shape in (0, 0, "south_east"), (12, 0, "south_west"), (0, 6, "north_east"), (12, 6, "north_west"):
        lay(world, (x, 0, z), (x, 0, z), shape)
    world.fill((5, 0, 0), (7, 0, 0), "stone")
    lay(world, (5, 1, 0), (7, 1, 0), "east_west")
    lay(world, (4, 0, 0), (4, 0, 0), "ascending_east")
    lay(world, (8, 0, 0), (8, 0, 0), "ascending_west")
    lay(world, (2, 0, 6), (10, 0, 6), "east_west", "powered_rail", powered="true")
    lay(world, (1, 0, 0), (3, 0, 0), "east_west", "powered_rail", powered="true")
    return world


def fairground(rate=20):
    """Every kind, in the middle of something. data/version-5-kinds.vcw was saved from it."""
    world = circuit(floor_world(reach=15))
    world.fill((-14, -4, -14), (-4, -4, -4), "stone")
    world.fill((-14, -3, -14), (-4, -1, -4), "water")
    world.set_block((-3, 1, 3), "cobweb")
    world.define_block("maglev", rail="east_west", rail_power="boost")
    world.set_block((6, 0, 6), "maglev")
    entities = Entities(world, rate=rate)
    tick = 20 / rate
    entities.create_many([(x - 11, 2, 10) for x in range(len(ENTITY_KINDS))], kind=ENTITY_KINDS)
    cart = entities.create((3.5, ON_RAIL, 6.5), kind="minecart", velocity=(0.2 * tick, 0, 0))
    entities.create((9.5, ON_RAIL, 6.5), kind="minecart")
    boat = entities.create((-9, 0, -9), kind="boat", yaw=30)
    entities.create((-6, 30, -12), kind="boat")
    horse = entities.create((5, 0, -9), kind="horse")
    entities.attach(entities.create_many([(0, 0, 0)] * 3, kind=["pig", "player", "zombie"]), [cart, boat, horse])
    entities.set_inputs([cart, boat, horse], Input(forward=0.5, left=0.5, jump=True))
    entities.create((-2.5, 2.5, 3.5), kind="item")
    entities.create((-12, -0.5, -12), kind="arrow", velocity=(0.1 * tick, 0, 0))
    run(entities, cart, 0.6)
    return entities


def is_asleep(entities, entity):
    columns = table_of(entities).columns
    return bool((columns.flags[columns.rows_of(entity)] & ASLEEP).all())


def launched(world, kind, position, velocity=(0, 0, 0), rate=20, **components):
    """Entities that hold just one, whose id is 1. The velocity is for 20 ticks a second."""
    entities = Entities(world, rate=rate)
    entities.create(position, kind=kind, velocity=np.multiply(velocity, 20 / rate), **components)
    return entities
