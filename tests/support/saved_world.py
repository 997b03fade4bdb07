"""The world in data/version-1.vcw. That file is never written again, so this function never changes either."""

from voxelcollide import AABB, TriangleMesh
from voxelcollide.world import World


def version_1_world():
    world = World()
    world.define_block(
        "trampoline é",
        boxes=[(0, 0, 0, 1, 0.1, 1), (-0.25, 0.1, 0.2, 1.25, 1 / 3, 0.8)],
        color=(1, 2, 3, 4),
        slipperiness=0.7,
        speed_factor=0.9,
        jump_factor=1.5,
        bounce=0.8,
        springy=True,
        sticky_sides=True,
        climbable=True,
        one_way=True,
        liquid="lava",
        liquid_height=0.3,
        waterlogged=True,
        drag=(0.1, 0.2, 0.3),
    )
    world.define_block("wedge", triangles=[[(0, 0, 0), (0, 0, 1), (1, 1, 0.7)]], color="#a0b0c0")
    world.define_block("dirt", boxes=[(0, 0, 0, 1, 0.5, 1)], color="#804020")
    world.define_block("never placed", boxes=[], color="#000000")
    world.fill((-16, -16, 0), (15, -1, 15), "stone")
    names = ["trampoline é", "wedge", "dirt", "oak_stairs[facing=east,half=top]", "water[level=3]", "oak_fence"]
    for x, name in enumerate(names):
        world.set_block((2 * x, 0, 3), name)
    world.set_block((-(2**25), 2**25 - 1, 29_000_000), "ice")
    ramp = TriangleMesh([[(0, 0, 0), (0, 0, 2), (3, 0.1, 2)], [(0, 0, 0), (3, 0.1, 2), (3, 0.1, 1e-300)]])
    world.remove_solid(world.add_box(AABB((0, 0, 0), (1, 1, 1))))
    world.add_mesh(ramp, (-8.1, 0, 4), color=(9, 8, 7))
    world.add_box(AABB((-0.5, 0, -0.5), (0.5, 0.7, 0.5)), (4.2, 0, 9))
    world.move_solid(world.add_mesh(ramp, (0, 0, 12)), (0.1, 0.2, 0.3))
    world.remove_solid(world.add_mesh([]))
    world.spawn = (-3.3, 0, 10.7)
    return world
