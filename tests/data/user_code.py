"""A user's program, for a type checker. Each wrong line is marked with the error that it must get."""

from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import voxelcollide as vc
from voxelcollide.viewer import Hud
from voxelcollide.world import (
    MINECRAFT,
    BlockProperties,
    BlockType,
    Body,
    Cell,
    Character,
    Components,
    Effects,
    Entities,
    Input,
    Profile,
    WalkerStatus,
    World,
    load,
)


def right(world: World, entities: Entities, player: Character, hud: Hud) -> None:
    assert_type(MINECRAFT.replace(speed=0.2, width=1).at_rate(60), Profile)
    assert_type(Body().replace(height=1), Body)
    assert_type(Input().replace(jump=True), Input)
    assert_type(Effects().replace(speed=2), Effects)
    icy: BlockProperties = {"slipperiness": 0.9, "liquid": None}
    assert_type(world.define_block("goo", liquid="water", drag=(1, 0.5, 1)).replace(name="rink", **icy), BlockType)
    world.move(MINECRAFT, (0, 0, 0), (1, 0, 0))
    item: Components = {"collider": vc.Sphere((0, 0, 0), 0.1), "gravity": 0.04}
    one = entities.create((0, 0, 0), **item)
    many = entities.create_many(
        np.zeros((2, 3)), profile=[MINECRAFT, None], trigger=[True, False], layer=np.ones(2, int)
    )
    assert_type(entities.get(entities.nearest((0, 0, 0), 3)).position, vc.Vec3)
    assert_type(entities.get(entities.nearest(player.position, 3)).dynamic, bool)
    assert_type(entities.get_status(one).on_ground, bool)
    status: WalkerStatus = entities.get_status(many)
    assert_type(status.on_ground, NDArray[np.bool_])
    entities.set_inputs({one}, Input(forward=1), yaw=[3.0])
    entities.destroy(many[status.landed_fall > 3])
    entities.rate = 60
    player.fall_distance = 0
    player.on_ground = player.pose == "crouching"
    if (hit := world.sweep(vc.Sphere((0, 0, 0), 1), (0, -9, 0))) and hit.cell:
        assert_type(hit.cell + (0, 1, 0), Cell)
        assert_type(hit.cell + (0.5, 1, 0.5), vc.Vec3)
        hud.text(world.get_block(hit.cell + (0, 1, 0)), 0, 0)
    load("level.stl", up="z")
    entities.collisions(method="brute_force")


def wrong(world: World, entities: Entities, player: Character) -> None:
    world.define_block("x", slipperines=0.9)  # type: ignore[call-arg]
    world.define_block("x", slipperiness="a")  # type: ignore[arg-type]
    world.define_block("x", liquid="watter")  # type: ignore[arg-type]
    BlockType("x", ladder_facing="up")  # type: ignore[arg-type]
    BlockType("x").replace(bubbles="left")  # type: ignore[arg-type]
    MINECRAFT.replace(sped=1)  # type: ignore[call-arg]
    MINECRAFT.replace(speed="fast")  # type: ignore[arg-type]
    Body().replace(speed=1)  # type: ignore[call-arg]
    Input().replace(jmp=3)  # type: ignore[call-arg]
    Effects().replace(elytra="yes")  # type: ignore[arg-type]
    entities.create((0, 0, 0), gravty=1)  # type: ignore[call-arg]
    entities.create((0, 0, 0), bounce="high")  # type: ignore[arg-type]
    entities.get_status(1).on_ground.any()  # type: ignore[attr-defined]
    entities.collisions(method="brute")  # type: ignore[arg-type]
    player.on_ground = player.pose == "crouched"  # type: ignore[comparison-overlap]
    player.hit_wall = True  # type: ignore[assignment]
    MINECRAFT.speed = 1  # type: ignore[misc]
    load("level.stl", up="Y")  # type: ignore[arg-type]
