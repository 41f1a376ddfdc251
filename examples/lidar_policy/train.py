"""Train the policy by the cross-entropy method. See docs/tutorials/train_a_policy.md."""

import numpy as np
from policy import ACTIONS, act

import vdsim_ros as vdsim

envs = vdsim.make_vec_env("lap.yaml", 64, actions=ACTIONS, observations=["scan"], random_start=True)
random = np.random.default_rng(0)
mean, spread = np.zeros((2, 15)), np.ones((2, 15))
for generation in range(1, 4):
    weights = random.normal(mean, spread, (64, 2, 15))
    ranges, _ = envs.reset(seed=64 * generation)
    metres, driving = np.zeros(64), np.ones(64, bool)
    while driving.any():
        ranges, reward, crashed, timed_out, _ = envs.step(act(weights, ranges))
        metres += reward * driving
        driving &= ~(crashed | timed_out)
    best = weights[np.argsort(metres)[-8:]]
    mean, spread = best.mean(axis=0), best.std(axis=0) + 0.1
    print(f"generation {generation}: {metres.mean():.0f} m on average")
np.save("weights.npy", mean)
