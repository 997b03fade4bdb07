"""Client-side prediction: the client acts at once, and rolls back when the server knew better.

Both sides run the same `Game`. Messages take LAG ticks. The client cannot know of a rival's digging, so it guesses that
there is none. When word arrives, it restores the world and the entities, and replays its own inputs.
"""

from collections import deque
from typing import NamedTuple

from voxelcollide.world import MINECRAFT, CharacterState, Entities, World

LAG, TICKS = 6, 120
RIVAL_DIGS = {20: 6, 70: 14}  # at this tick, a trench at this z


class Command(NamedTuple):
    yaw: float
    builds: bool


class Game:
    def __init__(self):
        self.world = World()
        self.world.fill((-20, -2, -20), (20, -1, 40), "stone")
        self.entities = Entities(self.world)
        self.player = self.entities.create((0, 0, 0), profile=MINECRAFT)
        self.mobs = self.entities.create_many([(x, 0, -1) for x in range(-3, 4)], profile=MINECRAFT)

    def tick(self, command, trench=None):
        entities = self.entities
        if trench is not None:
            self.world.fill((-20, -1, trench), (20, -1, trench + 1), "air")
        if command.builds:  # where the block goes depends on where the player is, so a rollback may move it
            self.world.set_block(entities.get_positions(self.player) // 1 + (5, 0, 0), "oak_planks")
        entities.set_inputs(entities.ids, forward=1, jump=entities.get_status(entities.ids).hit_wall)
        entities.set_inputs(self.player, yaw=command.yaw)
        entities.step()

    def player_state(self):
        return self.entities.character(self.player).state

    def snapshot(self):
        return self.world.snapshot(), self.entities.snapshot()

    def restore(self, snapshot):
        self.world.restore(snapshot[0])
        self.entities.restore(snapshot[1])


class Client:
    def __init__(self):
        self.game = Game()
        self.unconfirmed = deque()  # for each tick: the game before it, its command, and the player after it
        self.rollbacks = self.desyncs = 0

    def predict(self, command, trench=None):
        before = self.game.snapshot()
        self.game.tick(command, trench)
        self.unconfirmed.append((before, command, self.game.player_state()))

    def confirm(self, trench, player_bytes):
        """The server's word on the oldest unconfirmed tick."""
        if trench is not None:
            self.rollbacks += 1
            self.game.restore(self.unconfirmed[0][0])
            commands = [command for _, command, _ in self.unconfirmed]
            self.unconfirmed.clear()
            for index, command in enumerate(commands):
                self.predict(command, trench if index == 0 else None)
        _, _, predicted = self.unconfirmed.popleft()
        self.desyncs += predicted != CharacterState.from_bytes(player_bytes)


server, client, in_flight = Game(), Client(), deque()
for tick in range(TICKS):
    command = Command(yaw=tick % 40 - 20, builds=tick % 25 == 24)
    client.predict(command)
    server.tick(command, RIVAL_DIGS.get(tick))
    in_flight.append((RIVAL_DIGS.get(tick), server.player_state().to_bytes()))
    if len(in_flight) > LAG:
        client.confirm(*in_flight.popleft())

ids = server.entities.ids
mobs_agree = (client.game.entities.get_positions(ids) == server.entities.get_positions(ids)).all()
blocks_agree = {*map(tuple, client.game.world.occupied_cells())} == {*map(tuple, server.world.occupied_cells())}
print(f"{client.rollbacks} rollbacks and {client.desyncs} desyncs.")
print(f"Mobs {'agree' if mobs_agree else 'differ'}, and blocks {'agree' if blocks_agree else 'differ'}.")
