"""Small scenes from every family of block, and from meshes. Each can be built shifted, mirrored or jittered."""

import random
import re
from dataclasses import dataclass, field

import numpy as np

from voxelcollide import rotation_matrix
from voxelcollide.world import MINECRAFT, World

SIZE = 14
SIDES = {"east": (1, 0), "west": (-1, 0), "south": (0, 1), "north": (0, -1)}
MIRRORED = {"east": "west", "west": "east", "left": "right", "right": "left"}
FLOORS = ["ice", "blue_ice", "slime_block", "honey_block", "soul_sand", "magma_block", "farmland", "oak_slab", "gravel"]
CLUTTER = [
    *("stone", "oak_slab", "oak_slab[type=top]", "white_carpet", "snow[layers=4]", "cauldron", "composter", "hopper"),
    *("chest", "anvil", "red_bed", "lantern", "flower_pot", "cobweb", "bamboo", "pointed_dripstone", "oak_fence"),
    *("cobblestone_wall", "iron_bars", "oak_trapdoor", "oak_trapdoor[half=top]", "oak_trapdoor[open=true,facing=east]"),
    *("oak_stairs[facing=east]", "oak_stairs[facing=north,half=top]", "scaffolding", "lily_pad", "enchanting_table"),
]
HAZARDS = ["fire", "lava", "cactus", "campfire", "sweet_berry_bush[age=3]", "powder_snow", "wither_rose", "magma_block"]
SHORT = {"crouch_scale": 1, "crawl_scale": 1}
PROFILES = [
    *[MINECRAFT] * 4,
    MINECRAFT.replace(height=1.95, speed=0.06),
    MINECRAFT.replace(speed=0.16),
    MINECRAFT.replace(width=0.9, height=0.9, **SHORT),
    MINECRAFT.replace(width=1.4, height=0.9, **SHORT),
    MINECRAFT.replace(width=0.4, height=0.7, **SHORT),
    MINECRAFT.replace(step_height=1.05, jump_speed=0.5),
]
RATES = [20, 20, 20, 30, 60]


@dataclass
class Scene:
    blocks: dict = field(default_factory=dict)
    triangles: list = field(default_factory=list)

    def build(self, shift=(0, 0, 0), mirrored=False, jitter=0.0):
        """Mirroring turns x into -x."""
        world = World()
        for (x, y, z), name in self.blocks.items():
            state = re.sub("east|west|left|right", lambda word: MIRRORED[word[0]], name) if mirrored else name
            world.set_block(np.add((-1 - x if mirrored else x, y, z), shift), state)
        if self.triangles:
            corners, inverse = np.unique(np.reshape(self.triangles, (-1, 3)), axis=0, return_inverse=True)
            corners = corners + np.random.default_rng(0).uniform(-jitter, jitter, corners.shape)
            world.add_mesh((corners * (-1 if mirrored else 1, 1, 1))[inverse.ravel()].reshape(-1, 3, 3), shift)
        return world

    def fill(self, low, high, name):
        for cell in np.ndindex(*np.subtract(high, low) + 1):
            self.blocks[tuple(np.add(cell, low).tolist())] = name

    def add_quad(self, a, b, c, d):
        self.triangles += [(a, b, c), (a, c, d)]


def spot(chance, margin=1):
    return chance.randrange(margin, SIZE - margin), chance.randrange(margin, SIZE - margin)


def patch(scene, chance, low, high, name, most=3):
    x, z = spot(chance, 0)
    scene.fill(
        (x, low, z),
        (min(x + chance.randint(0, most), SIZE - 1), high, min(z + chance.randint(0, most), SIZE - 1)),
        name,
    )


def add_floor(scene, chance):
    patch(scene, chance, -1, -1, chance.choice(FLOORS), 5)


def add_clutter(scene, chance):
    names = chance.sample(CLUTTER, 3)
    for _ in range(chance.randint(4, 16)):
        (x, z), y = spot(chance, 0), chance.choice([0, 0, 0, 0, 1, 2])
        scene.blocks[x, y, z] = chance.choice(names)


def add_hazard(scene, chance):
    name = chance.choice(HAZARDS)
    y = -1 if name in ("lava", "magma_block", "powder_snow") else 0
    patch(scene, chance, y, y, name, 2)


def add_terraces(scene, chance):
    for _ in range(4):
        patch(scene, chance, 0, chance.choice([0, 0, 1, 2]), "stone", 4)


def add_trench(scene, chance):
    x, width = chance.randrange(2, SIZE - 4), chance.randint(1, 3)
    scene.fill((x, -3, 0), (x + width - 1, -1, SIZE - 1), "air")
    for _ in range(chance.randint(0, 2)):
        scene.blocks[x + chance.randrange(width), -1, chance.randrange(SIZE)] = chance.choice(["stone", *FLOORS])


def add_pool(scene, chance):
    patch(scene, chance, chance.choice([-1, -2]), -1, "water", 5)


def add_stream(scene, chance):
    x, z = chance.randrange(SIZE - 7), chance.randrange(SIZE - 2)
    for level in range(7):
        scene.fill((x + level, 0, z), (x + level, 0, z + 1), f"water[level={level}]")


def add_wall(scene, chance):
    x, door = chance.randrange(2, SIZE - 2), chance.randrange(SIZE)
    name = chance.choice(["stone", "oak_fence[north=true,south=true]", "glass_pane[north=true,south=true]"])
    scene.fill((x, 0, 0), (x, 0 if "fence" in name else 2, SIZE - 1), name)
    state = f"facing={chance.choice(['east', 'west'])},open={chance.choice(['true', 'false'])}"
    if "fence" in name:
        scene.blocks[x, 0, door] = f"oak_fence_gate[{state}]"
        return
    hinge = chance.choice(["left", "right"])
    for y, half in enumerate(["lower", "upper"]):
        scene.blocks[x, y, door] = f"oak_door[{state},hinge={hinge},half={half}]"


def add_tower(scene, chance):
    (x, z), height, (side, (dx, dz)) = spot(chance, 3), chance.randint(2, 7), chance.choice(list(SIDES.items()))
    scene.fill((x - 1, 0, z - 1), (x + 1, height - 1, z + 1), "stone")
    back = next(name for name, step in SIDES.items() if step == (-dx, -dz))
    foot, kind = (x + 2 * dx, z + 2 * dz), chance.randrange(6)
    names = [
        f"ladder[facing={side}]",
        f"vine[{back}=true]",
        "scaffolding[distance=0]",
        "bubble_column[drag=false]",
        "water",
    ]
    if kind < len(names):
        scene.fill((foot[0], 0, foot[1]), (foot[0], height - 1, foot[1]), names[kind])
    else:
        scene.fill((foot[0], -2, foot[1]), (foot[0], -1, foot[1]), "water")


def add_scaffold(scene, chance):
    (x, z), height, (dx, dz) = spot(chance, 3), chance.randint(2, 6), chance.choice(list(SIDES.values()))
    scene.fill((x, 0, z), (x, height, z), "scaffolding[distance=0]")
    for arm in range(1, 4):
        scene.blocks[x + dx * arm, height, z + dz * arm] = f"scaffolding[distance={arm},bottom=true]"


def add_stairs(scene, chance):
    (x, z), (side, (dx, dz)) = spot(chance, 4), chance.choice(list(SIDES.items()))
    for step in range(4):
        scene.blocks[x + dx * step, step, z + dz * step] = f"oak_stairs[facing={side}]"


FEATURES = [
    *(add_floor, add_clutter, add_clutter, add_hazard, add_terraces, add_trench, add_pool, add_stream, add_wall),
    *(add_tower, add_tower, add_scaffold, add_stairs),
]


def block_scene(chance):
    scene = Scene()
    scene.fill((0, -3, 0), (SIZE - 1, -1, SIZE - 1), "stone")
    for add in chance.choices(FEATURES, k=chance.randint(2, 5)):
        add(scene, chance)
    return scene


def mesh_scene(chance):
    """A floor that is level, nearly level or rough, with walls, ramps and crates at any angle."""
    scene, rng = Scene(), np.random.default_rng(chance.getrandbits(32))
    cells, roughness = chance.choice([1, 4, 7, 14]), chance.choice([0, 1e-15, 1e-7, 1e-4, 0.02, 0.1, 0.25])
    steps = np.linspace(0, SIZE, cells + 1)
    heights = rng.uniform(-1, 1, (cells + 1, cells + 1)) * roughness * min(SIZE / cells, 3)
    for i, k in np.ndindex(cells, cells):
        scene.add_quad(
            *((steps[a], heights[a, b], steps[b]) for a, b in ((i, k), (i, k + 1), (i + 1, k + 1), (i + 1, k)))
        )
    for _ in range(chance.randint(0, 4)):
        turn = np.array(rotation_matrix((0, 1, 0), chance.choice([0, 90, chance.uniform(0, 360)])))
        place, kind = (chance.uniform(3, SIZE - 3), 0, chance.uniform(3, SIZE - 3)), chance.randrange(3)
        long, wide, high = chance.uniform(1, 3), chance.uniform(0.5, 1.5) * (kind > 0), chance.uniform(0.2, 2.5)
        ends = ((-long, -wide), (-long, wide), (long, wide), (long, -wide))
        top = [tuple(turn @ (x, -0.3 if kind == 2 and x < 0 else high, z) + place) for x, z in ends]
        bottom = [tuple(turn @ (x, -1, z) + place) for x, z in ends]
        for side in range(4) if kind else [2]:  # a wall has no thickness
            scene.add_quad(bottom[side - 1], bottom[side], top[side], top[side - 1])
        if kind:
            scene.add_quad(*top)
    return scene


def flooded(scene):
    water = {cell: "water" for cell in np.ndindex(SIZE, 9, SIZE) if scene.blocks.get(cell, "air") == "air"}
    return Scene(scene.blocks | water, scene.triangles)


def make(seed):
    """A scene, a profile, and the options of a navigator."""
    chance = random.Random(seed)
    scene = mesh_scene(chance) if chance.random() < 0.3 else block_scene(chance)
    profile = chance.choice(PROFILES).at_rate(chance.choice(RATES))
    travel = chance.choices(["walk", "fly", "swim"], [8, 1, 1])[0]
    options = {"travel": travel, "doors": chance.random() < 0.5}
    if travel == "walk":
        options |= {"max_drop": chance.choice([2, 3, 3, 5]), "max_gap": chance.choice([0, 2, 3, 3])}
    return flooded(scene) if travel == "swim" else scene, profile, options
