"""Episodes behind Gymnasium's two interfaces."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space

from vdsim_ros.api.vector_session import MAX_ENVIRONMENTS, spread_seeds, whole
from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.engine.threads import MAX_THREADS
from vdsim_ros.learning import ENV_ID
from vdsim_ros.learning.episodes import Episodes
from vdsim_ros.learning.options import checked_options
from vdsim_ros.learning.task import Task
from vdsim_ros.scenario.catalog import Source

_RENDER_MODES = ["rgb_array"]


def spec_with(**arguments: Any) -> Any:
    return dataclasses.replace(gymnasium.spec(ENV_ID), kwargs=arguments)


def _task(scenario: Source | Mapping[str, Any], render_mode: str | None, given: Any) -> Task:
    if render_mode not in (None, *_RENDER_MODES):
        raise InputError(f"render_mode must be None or 'rgb_array', got {render_mode!r}")
    return Task(scenario, checked_options(given))


def _spaces(episodes: Episodes) -> tuple[gymnasium.spaces.Box, gymnasium.spaces.Box]:
    seen, size = episodes.observations, len(episodes.actions.chosen)
    return gymnasium.spaces.Box(seen.low, seen.high), gymnasium.spaces.Box(-1, 1, (size,))


def _refuse_options(options: Mapping[str, Any] | None) -> None:
    for key in options or ():
        raise InputError(f"reset() has no option '{key}'; use `overrides` or `randomize`")


def _picture(episodes: Episodes, index: int) -> np.ndarray:
    from vdsim_ros.learning.picture import draw

    return draw(episodes.host.simulation, index)


class ScenarioEnv(gymnasium.Env):
    """Make one with `make_env`. `observation_slices` says where each name lies in an observation."""

    metadata = {"render_modes": _RENDER_MODES}  # noqa: RUF012

    def __init__(
        self,
        scenario: Source | Mapping[str, Any] | Task = "f1tenth",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        task = scenario if isinstance(scenario, Task) else _task(scenario, render_mode, options)
        self._episodes, self.render_mode = Episodes(task, 1, threads=1), render_mode
        self.metadata = self.metadata | {"render_fps": 1 / task.step_s}
        self.observation_space, self.action_space = _spaces(self._episodes)
        self.observation_slices = self._episodes.observations.slices
        self._shape = (len(self._episodes.actions.chosen),)

    def __reduce__(self) -> Any:
        """As with Gymnasium's own simulators, a copy has the same options and awaits a reset."""
        return type(self), (self._episodes.task, self.render_mode), {"spec": self.spec}

    @property
    def overrides(self) -> dict[str, Any]:
        """The settings that were drawn for this episode, its seed among them."""
        return dict(self._episodes.overrides[0])

    def command(self, action: Any) -> dict[str, float]:
        """The names and values of `cmd/actuators` for which an action stands."""
        actions = self._episodes.actions
        (values,) = actions.commands(actions.clipped(action, self._shape)).tolist()
        return dict(zip(actions.names, values, strict=True))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        _refuse_options(options)
        super().reset(seed=seed)
        self._episodes.start([0], [self.np_random])
        return self._episodes.observe()[0], self._info()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        episodes = self._episodes
        seen, reward, ended, cut = episodes.step(episodes.actions.clipped(action, self._shape))
        return seen[0], reward.item(), ended.item(), cut.item(), self._info()

    def render(self) -> Any:
        return _picture(self._episodes, 0) if self.render_mode else None

    def close(self) -> None:
        self._episodes.host.close()

    def _info(self) -> dict[str, Any]:
        return {key: values.item() for key, values in self._episodes.info().items()}


class ScenarioVectorEnv(VectorEnv):
    """Gives what Gymnasium's `SyncVectorEnv` gives of single environments, from one simulation."""

    def __init__(
        self,
        task: Task,
        count: int,
        threads: int | None,
        render_mode: str | None,
        autoreset_mode: AutoresetMode,
    ) -> None:
        self._arguments = (task, count, threads, render_mode, autoreset_mode)
        episodes = self._episodes = Episodes(task, count, threads)
        self.num_envs, self.render_mode, self._mode = count, render_mode, autoreset_mode
        self.metadata = {"render_modes": _RENDER_MODES, "render_fps": 1 / episodes.task.step_s}
        self.metadata["autoreset_mode"] = autoreset_mode
        self.single_observation_space, self.single_action_space = _spaces(episodes)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self.observation_slices = episodes.observations.slices
        self._randoms = [np.random.default_rng() for _ in range(count)]
        self._ended = np.zeros(count, bool)
        self._shape = (count, len(episodes.actions.chosen))

    def __reduce__(self) -> Any:
        return type(self), self._arguments, {"spec": self.spec}

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        options = dict(options or {})
        mask = np.asarray(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        _refuse_options(options)
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be {self.num_envs} booleans, got {mask!r}")
        cars = np.flatnonzero(mask).tolist()
        seeds = self._seeds(seed)
        super().reset(seed=seeds[0])
        for index in cars:
            if seeds[index] is not None:
                self._randoms[index], _ = seeding.np_random(seeds[index])
        self._episodes.start(cars, self._randoms)
        self._ended[mask] = False
        return self._episodes.observe(), self._info(mask)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        episodes, waiting, final = self._episodes, self._ended, {}
        if self._mode == AutoresetMode.DISABLED and waiting.any():
            raise InputError("an episode has ended: reset it first, with the option `reset_mask`")
        seen, reward, ended, cut = episodes.step(episodes.actions.clipped(actions, self._shape))
        if self._mode == AutoresetMode.SAME_STEP:
            waiting = ended | cut
            final = self._final(seen, waiting) if waiting.any() else {}
        else:
            reward[waiting], ended[waiting], cut[waiting] = 0.0, False, False
            self._ended = ended | cut
        if waiting.any():
            episodes.start(np.flatnonzero(waiting).tolist(), self._randoms)
            seen = episodes.observe()
        return seen, reward, ended, cut, self._info(np.ones(self.num_envs, bool)) | final

    def render(self) -> Any:
        cars = range(self.num_envs)
        return tuple(_picture(self._episodes, i) for i in cars) if self.render_mode else None

    def _seeds(self, given: Any) -> Sequence[int | None]:
        """One for each environment. Where it is None, that environment's draws go on."""
        if given is None:
            return [None] * self.num_envs
        if isinstance(given, list | tuple) and len(given) == self.num_envs:
            return [None if seed is None else whole("a seed", seed, 0) for seed in given]
        return spread_seeds(given, self.num_envs)

    def _info(self, mask: np.ndarray) -> dict[str, Any]:
        info = self._episodes.info()
        return info | {f"_{key}": mask.copy() for key in info}

    def _final(self, seen: np.ndarray, mask: np.ndarray) -> dict[str, Any]:
        last = np.full(self.num_envs, None)
        for index in np.flatnonzero(mask):
            last[index] = seen[index]
        found = {"final_obs": last, "final_info": self._info(mask)}
        return found | {f"_{key}": mask.copy() for key in found}


def vector_env(
    scenario: Source | Mapping[str, Any],
    num_envs: int,
    *,
    threads: int | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    render_mode: str | None = None,
    **options: Any,
) -> VectorEnv:
    modes = [mode.value for mode in AutoresetMode]
    if not isinstance(autoreset_mode, AutoresetMode) and autoreset_mode not in modes:
        advice = suggest(autoreset_mode, modes)
        raise InputError(f"autoreset_mode: {autoreset_mode!r} is not a mode; {advice}")
    count, mode = whole("num_envs", num_envs, 1, MAX_ENVIRONMENTS), AutoresetMode(autoreset_mode)
    threads = None if threads is None else whole("threads", threads, 1, MAX_THREADS)
    task = _task(scenario, render_mode, options)
    if not task.needs_plant:
        return ScenarioVectorEnv(task, count, threads, render_mode, mode)
    if threads and threads > 1:
        raise InputError(
            "threads: these episodes each need a whole plant, so they run one by one; for several "
            "cores, put make_env in gymnasium.vector.AsyncVectorEnv"
        )
    make = functools.partial(ScenarioEnv, task, render_mode)
    envs: Any = SyncVectorEnv([make] * count, autoreset_mode=mode)
    envs.observation_slices = envs.envs[0].observation_slices
    return envs
