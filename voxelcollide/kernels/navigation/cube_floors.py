"""A shortcut for the commonest column: nothing but whole cubes in it and around it. The chunks' bit masks tell all."""

from __future__ import annotations

import math

from voxelcollide.kernels.core.vector import UP, Box, Cell, Vec3, grown, swept
from voxelcollide.kernels.navigation.agent import ON_CUBES, PLAIN, SMOOTH, STANDING, Agent, Rules, bare_place
from voxelcollide.kernels.navigation.area_costs import priced
from voxelcollide.kernels.runtime import helper, inline
from voxelcollide.kernels.runtime.lanes import lowest_bit
from voxelcollide.kernels.scene.blocks import ColumnBits
from voxelcollide.kernels.scene.land import touches_unloaded
from voxelcollide.kernels.scene.nearby_solids import touches_solid
from voxelcollide.kernels.scene.occupancy import is_overhung_otherwise
from voxelcollide.kernels.scene.records import (
    ALL_OF_COLUMN,
    CHUNK_BITS,
    CHUNK_SIZE,
    CUBE_LAYER,
    Scene,
    bits_below,
    cell_of,
    column_in,
    find_chunk,
)

TALLEST = 8  # a taller body does not take the shortcut
DEPTH = 3  # a block this far under a floor could still reach it, or be stepped down to


@inline
def _tall_column(scene: Scene, x: int, layer: int, z: int, needed: int) -> ColumnBits:
    """One column through three stacked chunks, with `layer` in the middle. A chunk with no `needed` bit is skipped."""
    cubes = others = 0
    for part in range(3):
        if needed >> part * CHUNK_SIZE & ALL_OF_COLUMN:
            bits = column_in(find_chunk(scene.chunks, Cell(x >> CHUNK_BITS, layer + part - 1, z >> CHUNK_BITS)), x, z)
            cubes, others = cubes | bits.cubes << part * CHUNK_SIZE, others | bits.others << part * CHUNK_SIZE
    return ColumnBits(cubes, others)


@inline
def _suits(rules: Rules) -> bool:
    is_small = rules.body.high.x < 0.5 and rules.body.high.y <= TALLEST
    return is_small and rules.spacing == 1.0 and rules.mask & CUBE_LAYER != 0


@helper
def survey_cubes(agent: Agent, column: Cell, bottom: Vec3) -> bool:
    """List the places of a column that is among whole cubes. Returns False for any other column."""
    scene, rules = agent.scene, agent.rules
    if not _suits(rules):
        return False
    height = math.ceil(rules.body.high.y)
    span = bits_below(2 * CHUNK_SIZE + height) & ~bits_below(CHUNK_SIZE - DEPTH)
    own = _tall_column(scene, column.x, column.y, column.z, span)
    if own.others & span or _is_intruded(scene, bottom, height):
        return False
    floors = own.cubes << 1 & ~own.cubes & ALL_OF_COLUMN << CHUNK_SIZE  # a bit for the cell of the feet
    needed = 0
    for layer in range(-DEPTH, height + 1):
        needed |= floors << layer + DEPTH >> DEPTH
    walls = 0
    for side in range(9 if floors else 0):
        beside = _tall_column(scene, column.x + side // 3 - 1, column.y, column.z + side % 3 - 1, needed)
        if beside.others & needed:
            return False
        walls |= beside.cubes
    while floors:
        feet = lowest_bit(floors)
        floors &= floors - 1
        body = bits_below(height) << feet
        if not own.cubes & body:
            traits = PLAIN | ON_CUBES | SMOOTH * (walls & body == 0)
            agent.places.append(priced(agent, bare_place(bottom + UP * (feet - CHUNK_SIZE), STANDING, traits)))
    agent.work += 1
    return True


@inline
def _is_intruded(scene: Scene, bottom: Vec3, height: int) -> bool:
    region = grown(swept(Box(bottom, bottom), UP * (CHUNK_SIZE + height)), DEPTH / 2)
    if touches_unloaded(scene, region) or (len(scene.solid_nodes) > 0 and touches_solid(scene, region)):
        return True
    return scene.has_other_overhangs and is_overhung_otherwise(scene, cell_of(region.low), cell_of(region.high))
