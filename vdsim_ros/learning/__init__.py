"""Gymnasium environments of a scenario's first vehicle. Importing this package registers them."""

import importlib.util
from collections.abc import Mapping
from typing import Any

from vdsim_ros.core.errors import InputError, install_advice
from vdsim_ros.scenario.catalog import Source

ENV_ID = "vdsim/Scenario-v0"


def make_env(scenario: Source | Mapping[str, Any] = "f1tenth", **options: Any) -> Any:
    """A `gymnasium.Env`. `options` are `render_mode` and those of `EnvOptions`."""
    env = _envs().ScenarioEnv(scenario, **options)
    env.spec = _envs().spec_with(scenario=scenario, **options)
    return env


def make_vec_env(
    scenario: Source | Mapping[str, Any] = "f1tenth", num_envs: int = 1, **options: Any
) -> Any:
    """A `gymnasium.vector.VectorEnv`. It also takes `threads` and `autoreset_mode`."""
    return _envs().vector_env(scenario, num_envs, **options)


def _envs() -> Any:
    if not importlib.util.find_spec("gymnasium"):
        raise InputError(f"environments need Gymnasium: {install_advice('gymnasium')}")
    return importlib.import_module("vdsim_ros.learning.envs")


if importlib.util.find_spec("gymnasium"):
    import gymnasium

    gymnasium.register(
        ENV_ID, f"{__name__}.envs:ScenarioEnv", vector_entry_point=f"{__name__}:make_vec_env"
    )
