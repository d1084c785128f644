"""Episodes as the page shows them, in JSON values."""

import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numpy as np
import torch
from matplotlib.colors import to_hex
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import join
from skillstack.core.spaces import Discrete, Goals, Space
from skillstack.envs.adapters.environment import Environment
from skillstack.envs.adapters.posing import Posable, robots_of
from skillstack.envs.vec_env import on_cpu
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.learners.routes.planner import RoutePlanner
from skillstack.levels.level import Level
from skillstack.reports.episode_plots import colour_of, command_name, skill_effects
from skillstack.reports.explorer import timeline
from skillstack.reports.maps import map_of, outcome, places_and_goals
from skillstack.reports.planes import learned_plane, plane
from skillstack.reports.readouts import Readout, readout
from skillstack.training.evaluation import ROOT, Episode, Moment, run_episodes
from skillstack.world_models.skill_encoder import STATE

MAX_POSES = 400  # of each episode; longer ones are thinned


class _Watcher:
    """Each of `notes` is a list over steps of arrays over environments."""

    def __init__(self, stack: Hierarchy, environment: Environment):
        self.stack, self.notes = stack, defaultdict[Any, list[Any]](list)
        learners = (level.learner for level in stack.levels.values())
        self.planner = next((each for each in learners if isinstance(each, RoutePlanner)), None)
        self.robots, self.readout = None, cast(Readout | None, None)
        with suppress(SkillstackError):  # there is no MuJoCo body to be reached
            self.robots = robots_of(environment, only_to_look=True)

    def __call__(self, moment: Moment) -> None:
        control = moment.control
        self.notes["turn"].append(turn := control.turn.cpu())
        if self.robots is not None:
            self.notes["qpos"].append(self.robots.get_state()[0])
        if found := readout(
            self.stack.top, on_cpu(dict(moment.observation)), control.carries[0].command.cpu()
        ):
            self.readout = found
            self.notes["achieved"].append(found.achieved)
        if self.planner is not None:
            self.notes["places"].append(places_and_goals(self.planner, moment.observation))
        for depth, (level, carry) in enumerate(zip(control.levels, control.carries, strict=True)):
            self.notes["action", depth].append(carry.action.cpu())
            if level is self.modelled:
                change = self._expected(level, moment, carry.command)
                self.notes["expected"].append(change * (turn <= depth)[:, None])

    @property
    def modelled(self) -> Level | None:
        return next((each for each in self.stack.levels.values() if each.offer.skill_model), None)

    @torch.no_grad()
    def _expected(self, level: Level, moment: Moment, skill: Tensor) -> Tensor:
        model, device = level.offer.skill_model, self.stack.device
        assert model is not None
        before = model.encode({name: moment.observation[name].to(device) for name in model.groups})
        after = model.predict(before, skill.to(device), 1)
        names = [STATE] if model.encoder else self.stack.path_groups
        return (join(after, names) - join(before, names)).cpu()


def record(stack: Hierarchy, environment: Environment, max_steps: int | None) -> dict[str, Any]:
    """One episode of each environment."""
    watcher, space = _Watcher(stack, environment), stack.top.interface.command
    episodes = run_episodes(stack, environment, environment.num_envs, 0, max_steps, watcher)
    if watcher.robots is not None:
        watcher.notes["qpos"].append(watcher.robots.get_state()[0])
    notes = {key: np.stack(steps, axis=1) for key, steps in watcher.notes.items()}
    planner, robots = watcher.planner, watcher.robots
    tolerance = environment.metadata.get("goal_tolerance")
    shown = [
        {
            "label": f"{command_name(space)} {space.label(episode.command)}"
            if space.size
            else f"episode {index + 1}",
            "command": _rounded(episode.command),
            "typed": _as_typed(space, episode.command) if space.size else "",
            "outcome": _outcome(episode),
            "colour": to_hex(colour_of(space, episode.command, index / len(episodes))),
            "returns": _rounded(episode.rewards.cumsum(0)),
            "decisions": _decisions(stack, notes, index, episode),
            **_commanded(watcher.readout, notes, index, episode),
        }
        for index, episode in enumerate(episodes)
    ]
    return {
        "rate": (environment.metadata.get("render_fps") or 20) / environment.action_repeat,
        "planar": space.size == 2 and not isinstance(space, Discrete),
        "readout": watcher.readout
        and {"meaning": watcher.readout.meaning, "names": watcher.readout.names},
        "push_seconds": environment.metadata.get("push_seconds"),
        "effects": skill_effects(stack, episodes),
        "levels": list(stack.levels),
        "keys": [timeline.colour_key(x.interface.command) for x in list(stack.levels.values())[1:]],
        "tolerance": tolerance,
        "episodes": shown,
        "views": [] if planner else _views(watcher, episodes, notes.get("expected")),
        "body": _body(robots, episodes, notes["qpos"], environment) if robots else None,
        "map": planner and map_of(planner, episodes, notes["places"], robots and robots.model),
    }


def _commanded(
    found: Readout | None, notes: dict[Any, Any], index: int, episode: Episode
) -> dict[str, Any]:
    if found is None:
        return {}
    achieved = torch.from_numpy(notes["achieved"][index, : len(episode.rewards)])
    return {"commanded": _rounded(found.commanded[index]), "achieved": _rounded(achieved)}


def _outcome(episode: Episode) -> str:
    """Nothing, for an episode that had no goal and simply ran its length."""
    eventful = episode.success is not None or episode.terminated or episode.flipped
    return outcome(episode) if eventful else ""


def _as_typed(space: Space, command: Tensor) -> str:
    """The argument of `Policy.act`."""
    label = space.label(command).replace("let go", "1")
    return f"command={label}" if isinstance(space, Discrete) else f"command=[{label}]"


def _decisions(stack: Hierarchy, notes: dict[Any, Any], index: int, episode: Episode) -> list[Any]:
    """For each level but the lowest. A commanded place is given from the start, like the paths."""
    rows = []
    for depth, below in enumerate(list(stack.levels.values())[1:]):
        space, commands = below.interface.command, torch.tensor(notes["action", depth][index])
        steps = np.flatnonzero(notes["turn"][index, : len(episode.rewards)] <= depth).tolist()
        rows.append(timeline.decisions(space, commands, steps))
        drawn = " + ".join(below.offer.goal_groups) == episode.path_name
        if isinstance(space, Goals) and drawn and space.size >= 2:
            for decision, place in zip(rows[-1], space.place(commands[steps]), strict=True):
                decision["place"] = _rounded((place - episode.path[0])[:2])
    return rows


def _views(watcher: _Watcher, episodes: list[Episode], expected: Any) -> list[dict[str, Any]]:
    """The paths and, if there is one, the learned space, with the skill model's own paths."""
    level, predicted = watcher.modelled, None
    if level is not None:
        starts = torch.zeros(len(episodes), 1, expected.shape[-1])
        sums = torch.cat([starts, torch.tensor(expected).cumsum(1)], dim=1)
        predicted = [path[: len(each.path)] for path, each in zip(sums, episodes, strict=True)]
    latent = bool(level and (model := level.offer.skill_model) and model.encoder)
    views = [plane(episodes, None if latent or episodes[0].path_name == ROOT else predicted)]
    if episodes[0].learned_path.shape[1]:
        views.append(learned_plane(episodes, predicted if latent else None))
    return [
        {
            "title": view.title,
            "labels": view.labels,
            "square": view.labels[0] != "step",
            "paths": [_rounded(path) for path in view.paths],
            "predicted": [_rounded(path) for path in view.predicted],
            "goals": [_rounded(goal) for goal in view.goals],
        }
        for view in views
    ]


def _body(
    robots: Posable, episodes: list[Episode], qpos: np.ndarray, environment: Environment
) -> dict[str, Any]:
    """In millimetres. An environment that states a tolerance has its goals on the floor."""
    from skillstack.reports.explorer.bodies import Capsules  # MuJoCo is an extra

    capsules, stride = Capsules(robots.model), math.ceil(qpos.shape[1] / MAX_POSES)
    tolerance, shown = environment.metadata.get("goal_tolerance"), []
    for states, episode in zip(qpos, episodes, strict=True):
        last = len(episode.rewards) - environment.resets_in_step  # which would lose the last pose
        shown.append(states[[*range(0, last, stride), last]])

    def drawn(shapes: Callable[[np.ndarray], np.ndarray]) -> list[Any]:
        return [
            (1000 * np.stack([shapes(x) for x in each])).round().astype(int).tolist()
            for each in shown
        ]

    return {
        "radii": (1000 * capsules.radii).tolist(),
        "sides": capsules.sides.tolist(),
        "stride": stride,
        "goals": [
            (1000 * each.first["goal"]).tolist()
            for each in episodes
            if tolerance and len(each.first.get("goal", ())) == 2
        ],
        "poses": drawn(capsules.ends),
        "boxes": dict(zip(capsules.boxes.tolist(), capsules.box_colours, strict=True)),
        "corners": drawn(capsules.corners) if len(capsules.boxes) else None,
        "fixed": (1000 * capsules.fixed()).round().astype(int).tolist(),
        "follows": "workspace" not in environment.metadata.get("servos", {}),
    }


def _rounded(values: Tensor) -> Any:
    """To five digits of the largest, whatever the unit."""
    largest = float(values.abs().max()) if values.numel() else 0
    return values.double().numpy().round(4 - math.floor(math.log10(largest or 1))).tolist()
