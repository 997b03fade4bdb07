"""Hold out against zombies in endless hills. A bot plays; with --play you do. Each resumes its own saved game."""

import itertools
import math
import random
import sys
from pathlib import Path

import numpy as np

import voxelcollide as vc
import voxelcollide.world as vw
from voxelcollide import viewer

SAVE = Path("survival.vcw" if "--play" in sys.argv else "survival-bot.vcw")
HELP = "Left click hits, E shoots, G throws a grenade\nRight click builds and opens doors, B digs\nEnter saves, X quits"
BODIES, THINGS = 1, 2  # layers
CRATE = {"collider": vc.AABB((-0.45, 0, -0.45), (0.45, 0.9, 0.45)), "dynamic": True, "solid": True, "pushable": True}
KINDS = {  # the components of each
    "zombie": {"kind": "zombie"},
    "arrow": {"kind": "arrow", "mask": BODIES},
    "grenade": {"kind": "item", "layer": THINGS, "trigger": True, "bounce": 0.4},
    "food": {"kind": "item", "layer": THINGS, "trigger": True},
    "crate": CRATE | {"layer": THINGS},
}
COLORS = {"grenade": "#303830", "food": "#e0483c", "crate": "#b9793c"}


class Survival:
    def __init__(self):
        if SAVE.exists():
            saved = vw.load_game(SAVE)
            self.world, self.entities, self.state = saved.world, saved.entities, saved.data
            self.things = dict(self.state.pop("things"))
        else:
            self.start()
        self.hero = self.state["hero"]
        self.player = self.entities.character(self.hero)
        self.navigator = vw.Navigator(self.world, vw.profile_of("zombie"))

    def start(self):
        self.world = world = vw.World(streamed=True)
        self.entities, world.spawn = vw.Entities(world), (0.5, 0, -1.5)
        hero = self.entities.create(world.spawn, kind="player", effects=vw.Effects(double_tap_sprint=True))
        self.state, self.things = {"hero": hero, "ticks": 0, "health": 20, "kills": 0, "meals": 0}, {}
        self.grow_terrain(world.spawn)
        world.fill((-3, 0, 3), (3, 3, 8), "oak_planks")  # a hut
        world.fill((-2, 0, 4), (2, 2, 7), "air")
        world.fill((-2, 1, 3), (2, 1, 3), "glass")
        world.fill((0, 0, 3), (0, 1, 3), "air")
        vw.place_block(world, (0, 0, 3), "spruce_door", yaw=0)
        self.spawn("crate", (3.5, 0, 0.5))

    def save(self):
        data = self.state | {"things": [[entity, thing] for entity, thing in self.things.items()]}
        vw.save_game(SAVE, self.world, entities=self.entities, data=data)

    def grow_terrain(self, center):
        """Make the missing columns of 16 x 16 blocks. The hills flatten out toward the origin."""
        for i, k in itertools.product(range(-4, 5), repeat=2):
            corner = (int(center.x // 16) + i) * 16, -8, (int(center.z // 16) + k) * 16
            if not self.world.is_loaded(corner):
                x, y, z = np.indices((16, 16, 16)) + np.reshape(corner, (3, 1, 1, 1))
                hills = 3 * np.sin(x / 9 + np.cos(z / 13)) + 2.5 * np.cos(z / 7) + 1
                depth = np.rint(hills * np.clip(np.hypot(x, z) / 14 - 1, 0, 1)) - y
                layers = np.select([y == -8, depth > 1, depth == 1, y < -2], [1, 2, 3, 4])
                self.world.set_blocks(corner, layers, ["air", "bedrock", "dirt", "grass_block", "water"])
                self.world.set_loaded(np.floor_divide(corner[::2], 16))

    def spawn(self, kind, position, **components):
        entity = self.entities.create(position, **KINDS[kind], **components)
        self.things[entity] = {"kind": kind, "born": self.state["ticks"], "health": 10}

    def all(self, kind):
        return [entity for entity, thing in self.things.items() if thing["kind"] == kind]

    def remove(self, entity):
        del self.things[entity]
        self.entities.destroy(entity)

    def hurt(self, entity, damage, direction, strength=0.4):
        if entity == self.hero or entity in self.all("zombie"):
            if direction.x or direction.z:  # a hit from straight above knocks nowhere
                self.entities.knock_back(entity, direction, strength)
            record = self.things.get(entity, self.state)
            record["health"] -= damage
            if record["health"] <= 0 and entity != self.hero:
                self.spawn("food", self.entities.get(entity).position, velocity=(0, 0.3, 0))
                self.remove(entity)
                self.state["kills"] += 1

    def explode(self, center):
        for cell in itertools.product(*(range(math.floor(at) - 2, math.floor(at) + 3) for at in center)):
            if math.dist(np.add(cell, 0.5), center) < 1.8 and self.world.get_block(cell) != "bedrock":
                vw.break_block(self.world, cell)
        for entity in self.entities.overlapping(vc.Sphere(center, 3.5), mask=BODIES).tolist():
            self.hurt(entity, 10, self.entities.get(entity).position - center, strength=1)

    def tick(self, pressed, aim, impacts):
        """The rules, after the player and the entities have moved. Returns whether the player is still alive."""
        player, entities, state = self.player, self.entities, self.state
        state["ticks"] += 1
        if "mouse_left" in pressed and (
            hit := entities.raycast(player.eye, aim, 3, exclude=self.hero, with_world=True)
        ):
            self.hurt(hit.entity, 4, aim)
        for key, kind, speed in ("e", "arrow", 3), ("g", "grenade", 0.6):
            if key in pressed:
                self.spawn(kind, player.eye, velocity=aim * speed, owner=self.hero)
        for impact in impacts:
            self.remove(impact.projectile)
            self.hurt(impact.hit.entity, 5, impact.velocity)
        for entity in self.all("grenade"):
            if state["ticks"] - self.things[entity]["born"] == 40:
                self.explode(entities.get(entity).position)
                self.remove(entity)
        for entity in entities.overlapping(vc.Sphere(player.aabb.center, 0.9), exclude=self.hero).tolist():
            if entity in self.all("food"):
                self.remove(entity)
                state["health"], state["meals"] = min(state["health"] + 4, 20), state["meals"] + 1
            elif entity in self.all("zombie") and state["ticks"] % 15 == 0:
                body = entities.character(entity)
                if not self.world.raycast(body.eye, player.eye - body.eye, math.dist(body.eye, player.eye)):
                    self.hurt(self.hero, 3, player.position - body.position)
        if state["ticks"] % 10 == 0:
            self.update_world()
        return state["health"] > 0

    def update_world(self):
        """Zombies appear only where they have a way to the player, and all follow one flow field."""
        feet, ticks = self.player.position, self.state["ticks"]
        self.grow_terrain(feet)
        for zombie in self.all("zombie"):
            if math.dist(self.entities.get(zombie).position, feet) > 56:  # it makes room for a nearer one
                self.remove(zombie)
        field = self.navigator.flow_field(feet, max_distance=32)
        places = field.points[np.linalg.norm(field.points - feet, axis=1) > 18]
        if ticks % 80 == 10 and len(places) and len(self.all("zombie")) < 12:
            self.spawn("zombie", random.Random(ticks).choice(places))
        self.entities.follow(self.all("zombie"), field)

    def on_tick(self, game):
        if not self.tick(game.pressed, game.aim, game.impacts) or "x" in game.pressed:
            game.close()
        if "enter" in game.pressed:
            self.save()
            game.notify(f"Saved {SAVE}")
        for kind, color in COLORS.items():
            for entity in self.all(kind):
                game.set_color(entity, color)
        game.hud.bar(self.state["health"] / 20, 0, 1)
        game.hud.text(f"Kills: {self.state['kills']}", 1, 1)
        game.hud.text(HELP if game.ticks < 400 else "", 0, 0)

    def bot_tick(self):
        """Fight the nearest zombie, and fetch the food that it drops."""
        player, ticks, pressed, aim = self.player, self.state["ticks"], set(), vc.Vec3(0, 0, 1)
        if zombies := self.all("zombie"):
            offset = min(self.entities.get_positions(zombies) + (0, 1.5, 0) - player.eye, key=np.linalg.norm)
            distance, aim = np.linalg.norm(offset), vc.Vec3(*offset).normalized()
            if ticks % 10 == 0 and distance < 16:
                pressed = {"mouse_left" if distance < 3 else "g" if ticks % 150 == 0 else "e"}
        food = [] if self.all("grenade") else self.all("food")  # it waits for the blast
        path = food and self.navigator.find_path(player.position, self.entities.get(food[0]).position)
        player.tick(path.steer(player) if path else vw.Input())
        return self.tick(pressed, aim, self.entities.step())


if __name__ == "__main__":
    survival = Survival()
    try:
        if "--play" in sys.argv:
            keys = {"break": "b", "fly": None, "throw": None, "respawn": None, "save": None}
            blocks = ["cobblestone", "oak_planks", "oak_door", "oak_fence", "glass", "ladder"]
            options = {"bindings": keys, "hotbar": blocks, "view_distance": 64, "autosave": False, "title": "survival"}
            viewer.run(survival.world, survival.entities, survival.on_tick, player=survival.hero, **options)
        else:
            all(survival.bot_tick() for _ in range(1200))
    finally:
        if survival.state["health"] > 0:  # after a death, the last save stays
            survival.save()
    print("After {ticks} ticks: {kills} kills, {meals} meals and {health} health".format(**survival.state))
