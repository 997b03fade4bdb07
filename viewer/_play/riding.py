"""The player in the seat of a cart, a boat, a horse or any other entity that has one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from voxelcollide import Vec3
from voxelcollide.viewer._render.limits import clipped
from voxelcollide.world import Character, Entities, Entity, Input


class Riding:
    """The entities know who sits where, so a game may seat the player too, or take its vehicle away.

    Attributes:
        rider: The player's entity. A player that is no entity follows a stand-in while it rides.
    """

    def __init__(self, player: Character, entities: Entities, entity: int | None) -> None:
        self.rider = entity
        self._player = player
        self._entities = entities
        self._needs_stand_in = entity is None
        self._steered: Entity | None = None  # as it was when it last got the keys
        self._put_at = player.position

    @property
    def vehicle(self) -> Entity | None:
        rider = self._find(self.rider)
        return self._seat_of(rider.parent) if rider else None

    @property
    def own(self) -> list[int]:
        """The entities that the player's rays pass through."""
        return [each.id for each in (self._find(self.rider), self.vehicle) if each]

    def vehicle_on_ray(self, start: Vec3, look: Vec3, reach: float) -> Entity | None:
        """The vehicle that a ray meets first. A hit on a passenger counts for its vehicle."""
        if self._entities.world is None:
            return None
        own = [*self.own, *self._children_of(self.own)]
        hit = self._entities.raycast(clipped(start), look, reach, exclude=own, with_world=True)
        if hit is None or hit.entity is None:
            return None
        return self._seat_of(hit.entity) or self._seat_of(self._entities.get(hit.entity).parent)

    def mount(self, vehicle: int) -> None:
        """A walker that has the seat gets off."""
        self.leave()
        entities = self._entities
        entities.detach([child for child in self._children_of([vehicle]) if entities.get(child).profile])
        if self.rider is None:
            self.rider = entities.create(self._player.position, profile=self._player.profile, layer=0, mask=0)
        self._player.flying = False
        entities.attach(self.rider, vehicle)
        self._carry_player()

    def leave(self) -> None:
        self._let_go()
        if (rider := self._find(self.rider)) and rider.parent:
            self._entities.detach(rider.id)
        self._carry_player()
        self._drop_stand_in()

    def steer(self, keys: Input) -> bool:
        """Call it before each step. Returns whether the player rides, and so makes no move of its own."""
        vehicle = self.vehicle
        if vehicle and keys.sneak:
            self.leave()
            return False
        if vehicle is None or (self._steered and self._steered.id != vehicle.id):
            self._let_go()
        if vehicle is None or self.rider is None:
            return False
        self._entities.set_inputs(self.rider, yaw=keys.yaw, pitch=keys.pitch)
        if vehicle.input is not None:
            self._entities.set_inputs(vehicle.id, keys)
        self._steered = vehicle
        return True

    def turn(self) -> float:
        """The degrees that the last step has turned the rider's view: with a boat, or else with the ground."""
        vehicle, before = self.vehicle, self._steered
        if vehicle is None or before is None:
            return 0.0
        if vehicle.paddles:
            return (vehicle.yaw - before.yaw + 180) % 360 - 180
        return self._entities.get_status(vehicle.id).ground_turn

    def follow(self) -> None:
        """Call it whenever the vehicle may have moved. A player that the game has put elsewhere has got off."""
        if self._needs_stand_in and self.rider:
            if self._player.position == self._put_at:
                self._carry_player()
            if self._player.position != self._put_at or self.vehicle is None:
                self._drop_stand_in()

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """For a save, which must hold neither a stand-in nor keys that nobody would release."""
        vehicle = self.vehicle if self._needs_stand_in else None
        self._let_go()
        self._drop_stand_in()
        try:
            yield
        finally:
            if vehicle:
                self.mount(vehicle.id)

    def _find(self, entity: int | None) -> Entity | None:
        return self._entities.get(entity) if entity is not None and entity in self._entities else None

    def _children_of(self, parents: list[int]) -> list[int]:
        return [child for parent in parents for child in self._entities.get_children(parent).tolist()]

    def _seat_of(self, entity: int | None) -> Entity | None:
        found = self._find(entity)
        return found if found and found.seat_height is not None else None

    def _let_go(self) -> None:
        if self._steered and (vehicle := self._find(self._steered.id)) and vehicle.input:
            self._entities.set_inputs(vehicle.id, Input(yaw=vehicle.input.yaw))
        self._steered = None

    def _carry_player(self) -> None:
        if self._needs_stand_in and (rider := self._find(self.rider)):
            self._player.teleport(rider.position, velocity=rider.velocity)
            self._put_at = rider.position

    def _drop_stand_in(self) -> None:
        if self._needs_stand_in:
            if rider := self._find(self.rider):
                self._entities.destroy(rider.id)
            self.rider = None
