"""voxelcollide inside Ursina: pip install ursina. WASD walks, Space jumps, Shift sneaks, and clicks break and place.

Ursina's axes are left-handed. Collision is the same in a mirror, so positions pass unchanged; only turning is reversed.
"""

from ursina import Entity, Mesh, Sky, Ursina, application, camera, color, destroy, held_keys, mouse, time

import voxelcollide as vc
from voxelcollide.world import Character, Input, World

RAMP = [[(2, 0, 2), (5, 0, 2), (5, 2, 6)], [(2, 0, 2), (5, 2, 6), (2, 2, 6)]]
MOUSE_SPEED = 60

app = Ursina()
world, cubes = World(), {}


def set_block(cell, name):
    world.set_block(cell, name)
    if cell in cubes:
        destroy(cubes.pop(cell))
    if name != "air":
        tint = color.rgba32(*world.block_type(name).color)
        cubes[cell] = Entity(model="cube", position=cell, origin=(-0.5, -0.5, -0.5), texture="white_cube", color=tint)


for x in range(-8, 9):
    for z in range(-4, 12):
        set_block((x, -1, z), "ice" if x < -3 else "grass_block")
        if 2 <= x < 5 and 6 <= z < 9:
            set_block((x, 1, z), "oak_planks")
world.add_mesh(RAMP)
Entity(model=Mesh(vertices=[vertex for triangle in RAMP for vertex in triangle]), color=color.orange, double_sided=True)
Sky()
player = Character(world, (0.5, 0, -1.5))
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
        player.teleport((0.5, 0, -1.5))
    camera.position = tuple(player.eye)


def input(key):
    hit = world.raycast(camera.world_position, camera.forward, 5)  # Ursina's vectors pass as they are
    if key == "escape":
        application.quit()
    elif hit and hit.cell and key == "left mouse down":
        set_block(hit.cell, "air")
    elif hit and key == "right mouse down" and not player.overlaps(vc.AABB.from_cell(hit.adjacent_cell)):
        set_block(hit.adjacent_cell, "bricks")


app.run()
