"""What the files data/version-*.vcw hold. They are never written again, so these functions never change either."""

from voxelcollide import (
    AABB,
    OBB,
    Capsule,
    Cone,
    ConvexHull,
    Cylinder,
    Frustum,
    LineSegment,
    Sphere,
    Triangle,
    TriangleMesh,
    rotation_matrix,
)
from voxelcollide.world import MINECRAFT, Effects, Entities, Input, Navigator, Profile, World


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


VERSION_2_DATA = {"health": 19.5, "name": "Zoë", "bag": [["torch", 3], None, True], "seed": 2**70, "quests": {}}
VERSION_2_SHAPES = [
    AABB((-0.25, 0, -0.2), (0.25, 1 / 3, 0.2)),
    OBB((0, 0.1, 0), (0.1, 0.2, 0.3), ((0.6, 0, 0.8), (0, 1, 0), (-0.8, 0, 0.6))),
    Sphere((0, 0.3, 0), 0.3),
    LineSegment((0, 0, 0), (0.1, 0.2, 0.3)),
    Capsule((0, 0.2, 0), (0, 0.7, 0.1), 0.2),
    Cylinder((0, 0, 0), (0.1, 0.6, 0), 0.3),
    Cone((0, 1, 0), (0.1, -1, 0), 1, 0.4),
    Triangle((0, 0, 0), (1, 0, 0), (0, 0.5, 1)),
    ConvexHull([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (0.1, 0.1, 0.1)]),
    Frustum((0, 0, 0), (0, 0.1, 1), (0, 1, 0), 1.1, 1.5, 0.1, 0.9),
]
# The file holds its figures per tick of 1/60 s.
VERSION_2_PROFILE = Profile(
    width=0.5,
    height=1.6,
    step_height=0.55,
    max_slope=45,
    snap_down=0.5,
    eye_scale=0.85,
    crouch_scale=0.8,
    crawl_scale=0.3,
    speed=0.012 * 9,
    sprint_factor=1.4,
    sneak_factor=0.35,
    air_acceleration=0.002 * 9,
    swim_acceleration=0.003 * 9,
    jump_speed=0.15 * 3,
    sprint_jump_boost=0.06 * 3,
    gravity=0.009 * 9,
    horizontal_drag=0.97**3,
    vertical_drag=0.99**3,
    climb_speed=0.07 * 3,
    fly_speed=0.2 * 3,
    rest_speed=0.001 * 3,
    tick_seconds=1 / 60,
    mask=7,
)


def version_2_world():
    """The world in data/version-2.vcw, but for the solids of its entities and the moves of its turntable, solid 6."""
    world = version_1_world()
    world.define_block("belt", surface_velocity=(0.1, 0, -0.05), layer=2, color="#333333")
    world.fill((16, -1, 0), (63, -1, 15), "stone")
    world.set_block((17, -1, 2), "belt")
    for x, name in (20, "water"), (23, "lava"), (26, "ladder"), (29, "cobweb"), (32, "stone"):
        world.fill((x, 0, 2), (x, 1, 2), name)
    world.set_block((35, 2, 2), "stone")
    world.add_box(AABB((-2, 0, -2), (2, 0.5, 2)), (20, 0, 10), material="belt", layer=3)
    turn = ((0.8, -0.6, 0), (0.6, 0.8, 0), (0, 0, 1))
    world.add_mesh(world.solids[0].mesh, (26, 0, 10), rotation=turn, material="ice", layer=4)
    return world


def version_2_game():
    """The game in data/version-2.vcw, but with one rate. No field of that version has its default in every row."""
    world = version_2_world()
    turntable = world.solids[3]
    entities = Entities(world)
    for number, shape in enumerate(VERSION_2_SHAPES):  # ids 1 to 10
        entities.create((40 + 2 * number, 0, 12), collider=shape, solid=number % 2 == 0, trigger=number == 1)
    entities.destroy(entities.create((0, 0, 0)))
    entities.create((42, 0, 12), collider=VERSION_2_SHAPES[2], layer=6, mask=5, frozen=True)  # 12, in the trigger
    floating = {"gravity": 0.04, "drag": 0.98, "bounce": 0.5, "friction": 0.3, "buoyancy": 2, "world_mask": 3}
    entities.create((20.5, 3, 2.5), collider=VERSION_2_SHAPES[0], dynamic=True, **floating)  # 13
    crate = AABB((-0.5, 0, -0.5), (0.5, 1, 0.5))
    entities.create((40.5, 0, 3), collider=crate, dynamic=True, solid=True, pushable=True, gravity=0.04)  # 14
    for place in (19, 2, 9), (50, 2, 12), (50, 2, 2):  # 15 to 17 land in a solid, an entity and a block
        entities.create(place, projectile=True, velocity=(0, -1, 0), gravity=0.05, owner=12)
    rider = entities.create((21, 0.5, 10), profile=MINECRAFT)  # 18
    entities.set_inputs(rider, left=-0.25, yaw=30, sneak=True)
    entities.create((17.5, 0, 2.5), profile=MINECRAFT, collider=VERSION_2_SHAPES[4])  # 19
    press = entities.create((55.5, 2, 2.5), collider=crate, solid=True, velocity=(0, -0.2, 0))  # 20
    # Each of these is frozen once a step has left it so.
    wanted = [
        ((20.5, 0, 2.5), {}, "in_water"),
        ((23.5, 0, 2.5), {}, "in_lava"),
        ((26.5, 0, 2.5), {}, "climbing"),
        ((29.5, 0, 2.5), {}, "on_ground"),
        ((32.5, 0, 1.699), {"forward": 1, "sprint": True}, "hit_wall"),
        ((35.5, 0, 2.5), {"jump": True}, "hit_ceiling"),
        ((37.5, 1, 2.5), {}, "landed_fall"),
        ((37.5, 9, 6.5), {"forward": 1, "sprint": True}, "fall_distance"),
        ((40.5, 0, 2), {"forward": 1}, "hit_wall"),
        ((55.5, 0, 2.5), {}, "crushed"),
    ]
    waiting = {}
    for place, keys, state in wanted:  # 21 to 30
        walker = entities.create(place, profile=MINECRAFT)
        entities.set_inputs(walker, **keys)
        waiting[walker] = state
    for tick in range(1, 11):
        world.place_solid(turntable, rotation=rotation_matrix((0, 1, 0), 3 * tick))
        entities.step()
        for walker, state in waiting.items():
            entities.configure(walker, frozen=bool(getattr(entities.character(walker), state)))
    entities.set_velocities(press, (0, 0, 0))
    entities.poll_events()
    player = entities.character(entities.create((60.5, 0, 5), profile=VERSION_2_PROFILE.at_rate(20)))  # 31
    player.advance(0.04)
    player.advance(0.051, Input(forward=0.5, yaw=-70, jump=True, sneak=True))
    player.advance(0.001, Input(left=1, yaw=-71, sprint=True, sneak=True))
    flier = entities.character(entities.create((19, 4, 11), profile=MINECRAFT))  # 32
    flier.flying = True
    flier.state = flier.state
    entities.destroy(entities.create((0, 0, 0)))
    world.move_solid(turntable, (0.1, 0.05, 0))
    return world, entities


VERSION_3_EFFECTS = Effects(
    speed=1,
    slowness=2,
    jump_boost=3,
    slow_falling=4,
    levitation=5,
    dolphins_grace=6,
    blindness=255,
    depth_strider=7,
    swift_sneak=8,
    soul_speed=9,
    frozen_ticks=2**31 - 1,
    leather_boots=True,
    elytra=True,
    rocket=True,
    may_fly=True,
    double_tap_sprint=True,
)


def version_3_game():
    """The world and the entities in data/version-3.vcw. No field that version 3 added has its default in every row."""
    world = World()
    world.define_block("geyser", liquid="lava", falling=True, bubbles="up", color="#ff8000")
    world.define_block("foam", powder=True, soul=True, color="#ffffff")
    world.define_block("reed", boxes=[(0.4, 0, 0.4, 0.6, 1, 0.6)], max_offset=0.2, suffocates=False, color="#008000")
    world.fill((0, -1, 0), (15, -1, 15), "stone")
    world.fill((0, 0, 0), (2, 3, 15), "water")
    for z, name in enumerate(["geyser", "foam", "reed", "bamboo", "powder_snow", "bubble_column", "glass"]):
        world.set_block((6, 0, 2 * z), name)
    entities = Entities(world)
    walkers = [
        ((12, 0, 2), VERSION_3_EFFECTS, {"use_item": True}),
        ((1.5, 1, 1), Effects(), {"forward": 1, "sprint": True, "pitch": -20}),
        ((12, 20, 5), Effects(elytra=True, rocket=True), {"jump": True, "pitch": 12.5}),
        ((6.5, 0, 8.5), Effects(), {}),
        ((12, 0, 9), Effects(may_fly=True, double_tap_sprint=True), {"forward": 1, "jump": True}),
    ]
    for place, effects, keys in walkers:  # ids 1 to 5
        entities.set_inputs(entities.create(place, profile=MINECRAFT, effects=effects), **keys)
    for _ in range(4):
        entities.step()
    entities.character(1).advance(0.01, Input(pitch=30, use_item=True))
    return world, entities


def named_blocks_world():
    """The world in data/version-3-names.vcw. Its blocks are a user's, and had some behaviour from their names."""
    world = World()
    world.define_block("ladder[facing=east]", boxes=[], climbable=True)
    world.define_block("steel_trapdoor[facing=east,open=true]", boxes=[])
    world.define_block("ice")
    world.define_block("cactus")
    world.define_block("kerb", boxes=[(0, 0, 0, 1, 0.5, 1)])
    world.define_block("window", suffocates=False)
    world.set_blocks((0, 0, 0), [[range(4)]], ["soul_sand", "oak_slab", "magma_block", "ladder"])
    world.add_box(AABB((0, 5, 0), (1, 6, 1)), material="magma_block")
    return world


def version_4_world():
    """The world in data/version-4.vcw. Each field that version 4 added has a block in which it is not the default."""
    world = World()
    world.define_block("rungs", boxes=[], climbable=True, ladder_facing="west", color="#806040")
    world.define_block("lid", boxes=[], hatch_facing="south", color="#404040")
    world.define_block("ember", hurts=True, guides_falls=False, color="#ff4000")
    world.define_block("tar", boxes=[(0, 0, 0, 1, 0.75, 1)], suffocates=True, color="#101010")
    world.define_block("cool lava", liquid="lava", hurts=False, color="#ff8000")
    world.set_blocks((0, 0, 0), [[range(7)]], ["rungs", "lid", "ember", "tar", "cool lava", "mud", "fire"])
    world.add_box(AABB((0, 5, 0), (1, 6, 1)), material="ember")
    return world


def version_5_crowd():
    """The game in data/version-5-crowd.vcw: sprinters queue at a ladder, while a wide flyer follows a path."""
    world, wide = World(), MINECRAFT.replace(width=1.2)
    world.fill((0, -1, 0), (15, -1, 15), "stone")
    world.fill((12, 0, 7), (14, 5, 9), "stone")
    world.fill((11, 0, 8), (11, 5, 8), "ladder[facing=west]")
    entities = Entities(world)
    climbers = entities.create_many([(8.5 - k, 0, 8.5 - k % 3) for k in range(6)], profile=MINECRAFT)
    entities.follow(climbers, Navigator(world).flow_field((13.5, 6, 8.5)), sprint=True)
    flyer = entities.create((1, 3, 1), profile=wide, flying=True)
    entities.follow(flyer, Navigator(world, wide, travel="fly").find_path((1, 3, 1), (30, 9, 20)))
    for _ in range(30):
        entities.step()
    return world, entities


def version_5_game():
    """The game in data/version-5.vcw. No field that version 5 added has its default in every row."""
    world = World()
    world.fill((0, -1, 0), (15, -1, 15), "stone")
    crate, ball = AABB((-0.5, 0, -0.5), (0.5, 1, 0.5)), Sphere((0, 0, 0), 0.25)
    table = world.add_box(AABB((-2, 0, -2), (2, 0.5, 2)), (4, 0, 9))
    world.place_solid(table, position=(4, 0, 4), teleport=True)
    entities = Entities(world, rate=40)
    entities.create((10, 0, 10), collider=crate, trigger=True)  # 1
    rider, victim = (
        entities.character(id) for id in entities.create_many([(5, 0.5, 4), (12, 0, 2)], profile=MINECRAFT)
    )
    entities.create((12, 2, 2), collider=crate, solid=True, velocity=(0, -0.6, 0))  # 4 crushes 3
    entities.teleport(entities.create((1, 0, 14), collider=crate, solid=True, gravity=0.01), (2, 0, 14))  # 5
    follower = entities.create((14.5, 0, 14.5), profile=MINECRAFT)  # 6
    entities.follow(follower, Navigator(world, MINECRAFT).find_path((14.5, 0, 14.5), (14.5, 0, 14.5)))
    entities.poll_events()
    for tick in range(1, 4):
        entities.configure(5, frozen=tick > 2)
        entities.create((7, 0.5, 10), projectile=True, velocity=(5, 0, 0))  # 7, 9 and 11 cross the trigger
        entities.create((14, 1, 8), collider=ball, dynamic=True, velocity=(0, -1, 0), bounce=0.5)  # 8, 10 and 12
        rider.advance(0.03, Input(left=0.1))
        victim.tick()
        world.place_solid(table, rotation=rotation_matrix((0, 1, 0), 5 * tick))
        entities.step()
    entities.set_positions(8, (14, 3, 8))
    world.move_solid(table, (0.1, 0, 0))
    entities.character(entities.create((1, 0, 10), profile=MINECRAFT)).advance(0.06, Input(forward=1))  # 13
    entities.create((4, 0.5, 5), collider=crate, dynamic=True)  # 14
    return world, entities


def version_5_ships():
    """The game in data/version-5-ships.vcw, on a turned ship that sails 0.5 a tick along X."""
    world, blocks = World(), World()
    blocks.define_block("hull", slipperiness=0.7, color="#806040")
    blocks.fill((-6, -1, -6), (6, -1, 6), "hull")
    blocks.set_block((5, 0, 5), "oak_stairs[facing=east]")
    ship = world.add_blocks(blocks, (0, 10, 0), rotation=rotation_matrix((0, 1, 0), 30))
    entities = Entities(world)
    places = [ship.to_world(each) for each in [(-4, 0, -4), (-4, 0, 4), (0.5, 0, 0.5), (0, 0, 0)]]
    jumper, mount, follower, rider = entities.create_many(places, profile=MINECRAFT).tolist()
    flag = entities.create((0, 0, 0), yaw=45)
    entities.attach(rider, mount)
    entities.attach(flag, rider, (0, 2, -0.5))
    entities.follow(follower, Navigator(ship.blocks).find_path((0.5, 0, 0.5), (4.5, 0, -4.5)))
    arrow = entities.create(ship.to_world((3.5, 0.5, 3.5)), projectile=True, velocity=(0.5, -1, 0), gravity=0.05)
    for tick in range(8):
        entities.character(jumper).tick(Input(jump=tick == 4))
        world.move_solid(ship, (0.5, 0, 0))
        entities.step()
    ids = {"jumper": jumper, "mount": mount, "follower": follower, "rider": rider, "flag": flag, "arrow": arrow}
    return world, entities, ids
