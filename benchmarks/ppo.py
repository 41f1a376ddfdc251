"""Does stable-baselines3's PPO learn to lap the bundled map within ten minutes, on one CPU thread?

    pip install stable-baselines3 && python benchmarks/ppo.py

After each round of training, the policy drives the `f1tenth` scenario with five seeds. It has
learned once it laps twice in each, with no contact, as timed by the scenario's own checks.
"""

import os
import sys
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import vdsim_ros as vdsim

LIMIT_S, ROUND_STEPS, STEP_S = 600, 8192, 0.05
LIDAR = {"vehicles.ego.lidars.scan.beams": 27}
JUDGED = {
    "vehicles.ego.driver": None,
    "controllers.policy": {"period_s": STEP_S},
    "checks": [{"type": "lap_time", "laps": 2, "max": 30}],
    "duration_s": 65,
}


def scaled(seen: np.ndarray) -> np.ndarray:
    return np.minimum(seen, 10) / 5


def training_env() -> gymnasium.Env:
    env = vdsim.make_env(
        "f1tenth", overrides=LIDAR, observations=["scan", "vx"], random_start=True, step_s=STEP_S
    )
    return gymnasium.wrappers.TransformObservation(env, scaled, env.observation_space)


def lap_time(model: PPO, env: gymnasium.Env, seed: int) -> float | None:
    def policy(car: object) -> dict[str, float]:
        action, _ = model.predict(scaled(np.r_[car.scan(), car.vx]), deterministic=True)
        return env.unwrapped.command(action)

    result = vdsim.run_scenario("f1tenth", LIDAR | JUDGED, seed=seed, controller=policy)
    return result.checks[0].value if result.passed else None


def survives(model: PPO, env: gymnasium.Env) -> bool:
    """A quick trial, which ends at the first contact."""
    seen, info = env.reset()
    while info["laps"] < 2:
        seen, _, ended, cut, info = env.step(model.predict(seen, deterministic=True)[0])
        if ended or cut:
            return False
    return True


def main() -> int:
    torch.set_num_threads(1)
    started, env = time.process_time(), training_env()
    envs = make_vec_env(training_env, 8, seed=0)
    model = PPO("MlpPolicy", envs, n_steps=256, batch_size=128, seed=0, device="cpu")
    if survives(model, env) or lap_time(model, env, 0):
        sys.exit("the untrained policy laps already, so this would show nothing")
    while time.process_time() - started < LIMIT_S:
        model.learn(ROUND_STEPS, reset_num_timesteps=False)
        spent, metres = (
            time.process_time() - started,
            np.mean([e["r"] for e in model.ep_info_buffer]),
        )
        print(
            f"{model.num_timesteps:7} steps, {spent:4.0f} s: {metres:.0f} m an episode", flush=True
        )
        if survives(model, env) and all(laps := [lap_time(model, env, seed) for seed in range(5)]):
            print(f"learned in {spent:.0f} s of CPU; its slowest lap takes {max(laps):.2f} s")
            return int(spent > LIMIT_S)
    return 1


if __name__ == "__main__":
    sys.exit(main())
