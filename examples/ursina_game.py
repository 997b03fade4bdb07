"""voxelcollide inside Ursina: pip install ursina. WASD walks, Space jumps and Shift sneaks.

Clicks break, place and open blocks, and 1 to 5 choose the block.
Ursina's axes are left-handed. Collision is the same in a mirror, so positions pass unchanged. Turning is reversed.
"""

import itertools

import numpy as np
from ursina import Entity, Mesh, Sky, Ursina, application, camera, color, destroy, held_keys, mouse, time

from voxelcollide.viewer import mesh_chunk
from voxelcollide.world import Character, Input, break_block, generate_terrain, place_block, toggle_block

HOTBAR = {"1": "bricks", "2": "oak_stairs", "3": "oak_fence", "4": "oak_door", "5": "glass"}
RAMP = np.array([[(2, 1, 3), (5, 1, 3), (5, 3, 7)], [(2, 1, 3), (5, 3, 7), (2, 3, 7)]])
SUN = (0.1, 0.25, -0.15)
MOUSE_SPEED = 60

app = Ursina()
world, models, block = generate_terrain(0, size=64), {}, HOTBAR["1"]


def draw(chunk):
    """One model for what is opaque, and one for water and glass."""
    for old in models.pop(chunk, []):
        destroy(old)
    mesh = mesh_chunk(world, chunk)
    colors = mesh.colors / 255
    colors[:, :3] *= 0.75 + (mesh.normals @ SUN)[:, None]
    models[chunk] = [
        Entity(model=Mesh(vertices=mesh.positions.tolist(), triangles=part.ravel().tolist(), colors=colors.tolist()))
        for part in np.split(mesh.indices[:, ::-1], [mesh.opaque_count])  # a mirror reverses the winding
        if len(part)
    ]


def redraw(cells):
    """A block shades and hides its neighbours, which may lie in other chunks."""
    steps = list(itertools.product((-1, 1), repeat=3))
    for chunk in {tuple(np.add(cell, step) // 16) for cell in cells for step in steps}:
        draw(chunk)


for chunk in world.chunks():
    draw(chunk)
world.add_mesh(RAMP, world.spawn)
Entity(model=Mesh(vertices=(RAMP + world.spawn).reshape(-1, 3).tolist()), color=color.orange, double_sided=True)
Sky()
player = Character(world, world.spawn)
camera.fov, mouse.locked = 90, True


def update():
    camera.rotation_y += mouse.velocity[0] * MOUSE_SPEED
    camera.rotation_x = min(max(camera.rotation_x - mouse.velocity[1] * MOUSE_SPEED, -90), 90)
    keys = Input(
        forward=held_keys["w"] - held_keys["s"],
        left=held_keys["d"] - held_keys["a"],  # the library's left is the mirror's right
        yaw=-camera.rotation_y,
        jump=held_keys["space"],
        sprint=held_keys["control"],
        sneak=held_keys["shift"],
    )
    player.advance(time.dt, keys)
    if player.position.y < -20:
        player.teleport(world.spawn)
    camera.position = tuple(player.eye)


def input(key):
    global block
    block = HOTBAR.get(key, block)
    hit = world.raycast(camera.world_position, camera.forward, 5, passable=True)  # Ursina's vectors pass as they are
    if key == "escape":
        application.quit()
    elif hit and hit.cell and key == "left mouse down":
        redraw(break_block(world, hit.cell))
    elif hit and hit.cell and key == "right mouse down" and toggle_block(world, hit.cell):
        redraw([hit.cell])
    elif hit and key == "right mouse down":
        redraw(place_block(world, hit.adjacent_cell, block, yaw=-camera.rotation_y, hit=hit, avoid=[player.aabb]))


app.run()
