"""A Gymnasium vector environment of thousands of walkers on one parkour course, and a few lines that learn it.

It needs `pip install gymnasium`.
"""

from typing import ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from voxelcollide.world import MINECRAFT, Entities, World, look_direction

# Platforms, as two corners. The course runs along +Z, over gaps, to the side and up a step.
COURSE = [((-1, -1, -2), (1, -1, 4)), ((-1, -1, 7), (3, -1, 10)), ((2, -1, 13), (4, -1, 17)), ((2, 0, 19), (4, 0, 24))]
GOAL, TICK_LIMIT = 21, 120
EYE_HEIGHT, SIGHT = 1.62, 6.0
# An action is a direction to run in, with or without a jump.
YAWS, JUMPS = np.array([0, 0, 30, 30, -30, -30]), np.array([False, True] * 3)
RAYS = look_direction(np.repeat([-45, 0, 45], 3), np.tile([25, 45, 70], 3))
AROUND = np.array([(x, -1, z) for x in (-1, 0, 1) for z in (0, 1, 2)])  # cells, from that of the feet


class ParkourEnv(VectorEnv):
    """A walker sees along rays, which cells near its feet hold a block, its velocity, and whether it stands.

    It earns the distance that it gains, and 10 at the goal. An episode that has ended starts again in the next step.
    """

    metadata: ClassVar = {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs=4096):
        self.num_envs = num_envs
        self.single_action_space = spaces.Discrete(len(YAWS))
        self.single_observation_space = spaces.Box(-1, 1, (len(RAYS) + len(AROUND) + 4,), np.float32)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.world = World()
        for corners in COURSE:
            self.world.fill(*corners, "stone")
        self.entities = Entities(self.world)
        self.walkers = self.entities.create_many(np.zeros((num_envs, 3)), profile=MINECRAFT, mask=0)  # they never meet
        self.rays = np.tile(RAYS, (num_envs, 1))
        self.ticks, self.has_ended = np.zeros(num_envs, int), np.zeros(num_envs, bool)

    def reset(self, *, seed=None, options=None):
        """With `options={"reset_mask": flags}`, only some walkers start again."""
        super().reset(seed=seed)
        self.restart((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        return self.observe(), {}

    def restart(self, chosen):
        walkers = self.walkers[chosen]
        self.entities.teleport(walkers, self.np_random.uniform((-0.5, 0, -1), (1.5, 0, 1), (len(walkers), 3)))
        self.ticks[chosen], self.has_ended[chosen] = 0, False

    def step(self, actions):
        entities, walkers, is_playing = self.entities, self.walkers, ~self.has_ended
        before = entities.get_positions(walkers)
        entities.set_inputs(walkers, forward=1, sprint=True, yaw=YAWS[actions], jump=JUMPS[actions])
        entities.step()
        self.ticks += 1
        self.restart(~is_playing)
        feet = entities.get_positions(walkers)
        has_won = (feet[:, 2] > GOAL) & entities.get_status(walkers).on_ground
        terminated, truncated = has_won | (feet[:, 1] < -1), self.ticks >= TICK_LIMIT
        self.has_ended = terminated | truncated
        rewards = (feet[:, 2] - before[:, 2] + 10 * has_won) * is_playing
        return (
            self.observe(),
            rewards,
            terminated,
            truncated,
            {"is_success": has_won, "_is_success": self.has_ended.copy()},
        )

    def observe(self):
        feet = self.entities.get_positions(self.walkers)
        eyes = np.repeat(feet + (0, EYE_HEIGHT, 0), len(RAYS), axis=0)
        nearness = 1 - np.minimum(self.world.raycast_many(eyes, self.rays, SIGHT).fraction, 1)
        ids, _ = self.world.get_block_many((np.floor(feet).astype(int)[:, None] + AROUND).reshape(-1, 3))
        motion = self.entities.get_velocities(self.walkers).clip(-1, 1)
        parts = nearness, ids != 0, motion, self.entities.get_status(self.walkers).on_ground
        return np.concatenate([part.reshape(self.num_envs, -1) for part in parts], axis=1, dtype=np.float32)


def play(env, weights, seed):
    """One episode for each walker, with a linear policy for each or one for all. Returns their rewards and who won."""
    observations, _ = env.reset(seed=seed)
    totals, has_won, is_playing = np.zeros(env.num_envs), np.zeros(env.num_envs, bool), np.ones(env.num_envs, bool)
    while is_playing.any():
        scores = (weights[..., 1:] @ observations[..., None])[..., 0] + weights[..., 0]
        observations, rewards, terminated, truncated, info = env.step(scores.argmax(axis=1))
        totals, has_won = totals + rewards * is_playing, has_won | info["is_success"] & is_playing
        is_playing &= ~(terminated | truncated)
    return totals, has_won


def learn(env, generations=20, seed=0):
    """By the cross-entropy method: each walker tries a policy of its own, and the next are drawn around the best."""
    rng, shape = np.random.default_rng(seed), (len(YAWS), 1 + env.single_observation_space.shape[0])
    mean, spread = np.zeros(shape), np.ones(shape)
    for generation in range(generations):
        weights = rng.normal(mean, spread, (env.num_envs, *shape)).astype(np.float32)
        best = weights[np.argsort(play(env, weights, generation)[0])[-env.num_envs // 20 :]]
        mean, spread = best.mean(axis=0), best.std(axis=0)
    return mean


if __name__ == "__main__":
    env = ParkourEnv(2048)
    policy = learn(env)
    guesses = np.random.default_rng(0).normal(size=(env.num_envs, *policy.shape))
    before, after = (play(env, weights, seed=1000)[1].mean() for weights in (guesses, policy))
    print(f"Random policies reach the goal from {before:.0%} of the starts, and the learned one from {after:.0%}.")
