"""The Gymnasium environment among the examples."""

import importlib
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils import env_checker, passive_env_checker
from gymnasium.wrappers.vector import RecordEpisodeStatistics

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::UserWarning")]


@pytest.fixture
def parkour(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "examples")
    return importlib.import_module("parkour_env")


def test_it_passes_gymnasiums_checks_of_spaces_and_resets(parkour):
    env = parkour.ParkourEnv(64)
    for space in env.single_action_space, env.action_space:
        passive_env_checker.check_action_space(space)
        env_checker.check_space_limit(space, "action")
    for space in env.single_observation_space, env.observation_space:
        passive_env_checker.check_observation_space(space)
        env_checker.check_space_limit(space, "observation")
    env_checker.check_reset_return_type(env)
    env_checker.check_reset_seed_determinism(env)
    env_checker.check_reset_options(env)
    recorded, episodes = RecordEpisodeStatistics(env), 0
    recorded.reset(seed=0)
    recorded.action_space.seed(0)
    for _ in range(150):
        observations, *_, info = recorded.step(recorded.action_space.sample())
        assert observations in env.observation_space
        episodes += np.sum(info.get("_episode", 0))
    assert episodes > env.num_envs


def test_a_reset_leaves_no_trace_and_the_others_alone(parkour):
    env, rng = parkour.ParkourEnv(32), np.random.default_rng(0)
    actions = rng.integers(0, 6, (90, 32))

    def episode():
        return [env.reset(seed=5)[0], *(env.step(each)[0] for each in actions)]

    first = episode()
    assert np.array_equal(first, episode())
    chosen = np.arange(32) < 8
    observations, _ = env.reset(options={"reset_mask": chosen})
    assert np.array_equal(observations[~chosen], first[-1][~chosen])
    assert not observations[chosen, -4:].any()  # no velocity


def test_walkers_do_not_affect_each_other(parkour):
    alone, crowd = parkour.ParkourEnv(1), parkour.ParkourEnv(300)
    for env in alone, crowd:
        env.reset(seed=1)
    for actions in np.random.default_rng(1).integers(0, 2, (15, 300)):
        assert np.array_equal(alone.step(actions[:1])[0][0], crowd.step(actions)[0][0])


def test_the_course_is_learned_and_played_alike_across_a_process_pool(parkour):
    env = parkour.ParkourEnv(1024)
    policy, seeds = parkour.learn(env), [100, 101, 102]
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        theirs = list(pool.map(parkour.play, [env] * 3, [policy] * 3, seeds))
    ours = [parkour.play(pickle.loads(pickle.dumps(env)), policy, seed) for seed in seeds]
    assert np.array_equal(ours, theirs)
    assert min(has_won.mean() for _, has_won in theirs) > 0.8
    guesses = np.random.default_rng(0).normal(size=(env.num_envs, *policy.shape))
    assert parkour.play(env, guesses, 100)[1].mean() < 0.05
