"""Reading entities back: their components, their status, and where to draw them."""

from __future__ import annotations

from typing import Any

import numpy as np

from voxelcollide import ConvexShape
from voxelcollide._support.checks import Floats, Integers
from voxelcollide.kernels.character.fields import POSES, Keys
from voxelcollide.kernels.core.vector import Cell, Vec3
from voxelcollide.kernels.entities.fields import IDLE, LANDED, PUT, WALKER
from voxelcollide.kernels.entities.status import Wetness, find_wetness
from voxelcollide.kernels.runtime import Table, dtype_of
from voxelcollide.world._character.effects import effects_from
from voxelcollide.world._character.input import input_of
from voxelcollide.world._character.profile import eye_height_of
from voxelcollide.world._entities.columns import Columns
from voxelcollide.world._entities.components import COMPONENTS, REPORTED, Entity, WalkerStatus
from voxelcollide.world._entities.table import EntityTable


def read(columns: Columns, row: int) -> Entity:
    flags, walker = int(columns.flags[row]), columns.walkers[row]
    collider = columns.shapes.values.get(int(columns.colliders[row]))
    own: dict[str, Any] = {
        name: bool(flags & place.mask) if place.mask else place.read(columns.arrays, row).item()
        for name, place in COMPONENTS.items()
    }
    own["owner"] = own["owner"] or None
    return Entity(
        id=int(columns.ids[row]),
        position=Vec3(*columns.positions[row].tolist()),
        velocity=Vec3(*columns.velocities[row].tolist()),
        collider=collider if isinstance(collider, ConvexShape) else None,
        profile=columns.tunings.values.get(int(columns.profiles[row])),
        input=input_of(Keys(*columns.keys[row].item())) if flags & WALKER else None,
        effects=effects_from(int(walker["potions"]), int(walker["gear"])) if flags & WALKER else None,
        landed=bool(flags & LANDED),
        **own,
    )


def smooth_positions(columns: Columns, rows: Integers, share: float) -> Floats:
    """What was put somewhere since the last step is drawn there at once."""
    starts, ends = columns.tracks["earlier"][rows], columns.tracks["latest"][rows]
    between = ends - (ends - starts) * (1 - share) if share else starts
    return np.where((columns.flags[rows] & PUT != 0)[:, None], columns.positions[rows], between)


def status(table: EntityTable, rows: Integers, is_one: bool) -> WalkerStatus[Any, Any, Any, Any, Any]:
    columns = table.columns
    values = {name: place.read(columns.arrays, rows) for name, place in REPORTED.items()}
    turn, poses = values["ground_turn"], values["pose"]
    is_idle = columns.flags[rows] & IDLE != 0
    values |= {
        "landed_fall": np.where(is_idle, 0.0, values["landed_fall"]),
        "ground_turn": np.where(is_idle, 0.0, np.degrees(np.arctan2(0.0 - turn[:, 0], turn[:, 2]))),
        "on_block": values["on_block"] != 0,
        "pose": np.array(POSES)[poses],
        "eye_height": _eye_heights(columns, columns.profiles[rows], poses),
    }
    others = np.flatnonzero(columns.flags[rows] & WALKER == 0)
    if len(others) and table.storage is not None:
        wet = np.zeros(len(others), dtype_of(Wetness))
        view = table.storage.view()
        find_wetness(view.scene, columns.crowd(), Table(int, rows[others]), Table(Wetness, wet))
        for name in Wetness._fields:
            values[name][others] = wet[name]
    if is_one:
        values = {name: each[0] if each.ndim > 1 else each.item() for name, each in values.items()}
        values["ground_cell"] = Cell(*values["ground_cell"].tolist())
    return WalkerStatus(**values)


def _eye_heights(columns: Columns, profiles: Integers, poses: Integers) -> Floats:
    used = columns.tunings.used_by(profiles)
    heights = np.zeros((max(used, default=0) + 2, len(POSES)))  # the last row is for NONE
    for index, profile in used.items():
        heights[index] = [eye_height_of(profile, pose) for pose in range(len(POSES))]
    return heights[profiles, poses]
