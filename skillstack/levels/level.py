"""One level of a hierarchy: a learner, the objectives that reward it, and its replay buffer.

The level's policy is pi(a | s, z). z is its *command*: the action of the level above, or for the
top level a draw from a prior, as a skill is. It holds z for several decisions and then *releases*
control to the level above, which is option termination in a semi-Markov decision process.

In training, `hierarchy/control.py` calls the first four of these for each decision, and the trainer
calls the last after each step of the whole batch of environments:

    act        learner.act chooses a
    follow     each objective that keeps a state through the episode sees the new transition
    releases   whether z ends here
    store      the transition goes to replay
    learn      every part's `observe`, then every part's `learn`: objectives first, learner last

When the learner samples replay, `_relabel` lets objectives replace some commands and a symmetry
mirror some transitions, and `label` then computes the rewards. An argument named `rows` is a
batch of transitions, whose keys are listed in core/transitions.py.

A *part* is the learner or an objective, and an observation is a dictionary of named *groups*. Steps
are counted over all environments: one step of a batch of 16 is 16 environment steps.
"""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, cast

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core import distributed
from skillstack.core.errors import (
    SkillstackError,
    check_counts,
    check_fractions,
    check_positive,
    check_switches,
    located,
)
from skillstack.core.finite_check import FiniteCheck
from skillstack.core.groups import Groups
from skillstack.core.resumable import Resumable
from skillstack.core.schedules import FirstSteps, Scheduled
from skillstack.core.spaces import Space
from skillstack.core.transitions import Transitions, concatenated
from skillstack.levels.imagination import RewardFunction
from skillstack.levels.interface import Interface
from skillstack.levels.learners.learner import Decision, Learner
from skillstack.levels.objectives.objective import Objective, Tally
from skillstack.levels.part import Built, Metrics, Part
from skillstack.levels.replay import FIXED_TRANSITION_BYTES, Replay


def expected_decisions(control_interval: int | None, termination_probability: float) -> float:
    """The mean number of decisions under one command: sum_{k < interval} (1 - p)^k.

    A command ends with probability p after each decision, and at the latest after the interval.
    """
    interval = math.inf if control_interval is None else control_interval
    if termination_probability == 0:
        return interval
    return (1 - (1 - termination_probability) ** interval) / termination_probability


def check_name(name: str) -> None:
    """Levels and objectives are attributes of modules, and their names are folders and log keys."""
    if not re.fullmatch(r"\w+", str(name)) or name == "learner" or hasattr(nn.ModuleDict(), name):
        raise SkillstackError(f"'{name}' is reserved or is not one word. Choose another name.")


def _built(make: Callable[[Interface], Built], interface: Interface, kind: type) -> Built:
    named = getattr(make, "func", make)  # of a partial
    if (
        isinstance(make, nn.Module)
        or not callable(make)
        or (isinstance(named, type) and not issubclass(named, kind))
    ):
        raise SkillstackError(
            f"This must be a class of {kind.__name__} or a partial of one, not {named!r}. In a "
            "config, give its _target_ and _partial_: true."
        )
    return make(interface)


class Level(Resumable):
    """Any learner with any objectives. configs/level/base.yaml describes each setting.

    below: what this level acts on: the environment, or what the level below `offers`. `Hierarchy`
    supplies it.
    learner, objectives: classes, or `functools.partial`s of them, that take an `Interface`.
    command: the space of z. By default it is empty, and the level takes none.
    action_scale: a factor on the actions of a bottom level.
    discount: for one environment step, however long a decision lasts.
    frozen: it acts, but neither stores nor learns.
    """

    age: Tensor  # environment steps trained for, over all runs

    def __init__(
        self,
        below: Interface,
        *,
        learner: Callable[[Interface], Learner],
        objectives: Mapping[str, Callable[[Interface], Objective]],
        command: Space | None = None,
        discount: float = 0.99,
        action_scale: float = 1.0,
        control_interval: int | None = None,
        termination_probability: float = 0.0,
        replay_capacity: int = 300_000,
        frozen: bool = False,
        explore: bool | None = None,
    ):
        super().__init__()
        explore = not frozen if explore is None else explore
        check_fractions(discount=discount, termination_probability=termination_probability)
        check_switches(frozen=frozen, explore=explore)
        check_positive(action_scale=action_scale)
        if control_interval is not None:
            check_counts(control_interval=control_interval)
        if not objectives:
            raise SkillstackError("A level needs at least one objective.")
        if not isinstance(command, Space | None):
            raise SkillstackError(f"command must be a space, such as a Sphere, not {command!r}.")
        check_counts(replay_capacity=replay_capacity)
        self.interface = replace(
            below,
            command=command or below.command,
            discount=discount,
            replay_capacity=replay_capacity,
        )
        self.action_scale, self.control_interval = action_scale, control_interval
        self.termination_probability = termination_probability
        self.frozen, self.explore = frozen, explore

        with located("learner"):
            self.learner = _built(learner, self.interface, Learner)
        for_objectives = replace(
            self.interface,
            off_policy=self.learner.off_policy,
            learner_encoder=self.learner.shared().encoder,
            log_importance=self.learner.shared().log_importance,
            mirrors_replay=self.learner.off_policy and self.learner.symmetry is not None,
        )
        built = {}
        for name, objective in objectives.items():
            with located(f"objectives.{name}"):
                check_name(name)
                built[name] = _built(objective, for_objectives, Objective)
        self.objectives = cast(Mapping[str, Objective], nn.ModuleDict(built))
        read = {name: size for each in built.values() for name, size in each.groups.items()}
        with located("learner"):
            self.learner.connect(RewardFunction(self._reward, read, self.interface))
        self.mirror = None
        if self.learner.symmetry is not None:
            with located("learner.symmetry"):
                self.mirror = self.learner.symmetry.mirror(
                    self.interface.seeing(self.groups), self.lent("goal_groups") or ()
                )
                if self.mirror is not None and not self.learner.off_policy:
                    self.learner.use_mirror(self.mirror)
        images = {name: image for name, image in below.images.items() if name in self.groups}
        self.replay = Replay(replay_capacity, self.label, self._relabel, images)
        if frozen:  # nor may a level above train what this one shares
            self.requires_grad_(False)
        self.register_buffer("age", torch.zeros((), dtype=torch.long))
        self._schedules = [module for module in self.modules() if isinstance(module, Scheduled)]
        self._first_steps = [module for module in self.modules() if isinstance(module, FirstSteps)]
        self._finite_checks = [
            module for module in self.modules() if isinstance(module, FiniteCheck)
        ]
        self.register_load_state_dict_post_hook(lambda level, _: level._read_age())
        self._age = 0  # a copy on the host, since reading the buffer would wait for a GPU
        self._run_steps = 0  # those of its age that schedules count
        self._unlearned_steps = 0
        self._new_transitions: list[Transitions] = []

    @property
    def parts(self) -> dict[str, Part]:
        """The learner comes last, so that it trains on the rewards of the updated objectives."""
        return {**dict(self.objectives.items()), "learner": self.learner}

    @property
    def groups(self) -> dict[str, int]:
        """The observation groups that any part reads."""
        return {name: size for part in self.parts.values() for name, size in part.groups.items()}

    def lent(self, attribute: str) -> Any:
        """One field of `Shared`, such as `skill_model`, from the first objective that shares it."""
        shared = (
            objective.shared()._asdict().get(attribute) for objective in self.objectives.values()
        )
        return next((each for each in shared if each is not None), None)

    @property
    def offers(self) -> Interface:
        """What a level above acts on: its actions are this level's commands."""
        decisions = expected_decisions(self.control_interval, self.termination_probability)
        return Interface(
            self.interface.observations,
            action=self.interface.command,
            tasks=self.interface.tasks,
            action_steps=decisions * self.interface.action_steps,
            images=self.interface.images,
            privileged=self.interface.privileged,
            skill_model=self.lent("skill_model"),
            representation=self.lent("representation"),
            skill_decisions=decisions,
            goal_groups=self.lent("goal_groups"),
            below="frozen level" if self.frozen else "learning level",
        )

    def begin_run(self) -> None:
        """Start its schedules again. A frozen level keeps the values that it ended with."""
        if not self.frozen:
            self._run_steps = 0
            self._move_schedules()

    @torch.no_grad()
    def act(self, observation: Groups, command: Tensor, memory: Tensor, training: bool) -> Decision:
        """The learner's action, its next memory (a recurrent state or a plan), and its notes.

        Notes, such as a log-probability, are stored with the transition. They and the action come
        back on the environment's device, as `command` is, and the memory stays on the model's.
        """
        learner, device, home = self.learner, self.age.device, command.device
        # A `Policy` is not given what only a critic reads.
        inputs = {
            name: observation[name].to(device) for name in learner.groups if name in observation
        }
        explore = training and self.explore
        action, memory, notes = learner.act(inputs, command.to(device), memory, explore)
        stored = training and not self.frozen
        return Decision(action.to(home), memory, {x: notes[x].to(home) for x in notes if stored})

    @torch.no_grad()
    def follow(self, rows: TensorDict, ids: Tensor, tallies: Mapping[str, Tally]) -> Tensor:
        """Show new transitions to the objectives that keep a state through each episode.

        ids: the environments that they come from.
        tallies: those states, for all environments (`Carry.objective_states`), updated in place.
        Returns where an objective terminates the episode early, as AMP may.
        """
        ends = torch.zeros_like(rows["terminated"])
        for name, tally in tallies.items():
            before = {key: values[ids.to(values.device)] for key, values in tally.items()}
            after, ended = self.objectives[name].follow(rows, before)
            for key, values in after.items():
                tally[key] = tally[key].index_copy(0, ids.to(values.device), values)
            ends |= ended
        return ends

    def releases(self, rows: Transitions, decisions: Tensor) -> Tensor:
        """Option termination: whether each transition ends its command and gives control back.

        It does when the episode ends, after `control_interval` decisions, with
        `termination_probability`, or when an objective says so, as on reaching a goal.
        decisions: how many each environment has made under its command, this one included.
        """
        released = rows["terminated"] | rows["truncated"]
        if self.control_interval is not None:
            released |= decisions >= self.control_interval
        if self.termination_probability:
            released |= (
                torch.rand(decisions.shape, device=decisions.device) < self.termination_probability
            )
        for objective in self.objectives.values():
            released |= objective.releases(rows["next_observation"], rows["command"])
        return released

    def store(self, rows: Transitions, previous: Tensor) -> Tensor:
        """Add transitions to replay, and return their serial numbers.

        previous: the serial number of each one's predecessor under the same command, or
        NO_TRANSITION. Replay follows these links to sample sequences.
        """
        if self.frozen:
            return previous
        self._new_transitions.append(rows)
        return self.replay.add(rows, previous)

    def replay_bytes(self) -> int:
        """The size of a full replay, from the sizes of one trial decision.

        An image adds one frame for each step that a decision lasts, up to its stack's size. The
        first frame of each episode is not counted.
        """
        if self.frozen:
            return 0
        interface, images = self.interface, self.interface.images
        seen = {
            name: torch.zeros(1, size, dtype=torch.uint8 if name in images else None)
            for name, size in self.groups.items()
        }
        memory = self.learner.initial_memory().to(self.age.device)[None]
        with torch.random.fork_rng(devices=[]):
            action, _, notes = self.act(seen, torch.zeros(1, interface.command.size), memory, True)
        tallies = (each.blank_tally().values() for each in self.objectives.values())
        parts = [action, *notes.values(), *(each for tally in tallies for each in tally)]
        row = (
            sum(each.nbytes for each in parts) + 4 * interface.command.size + FIXED_TRANSITION_BYTES
        )
        for name, values in seen.items():
            if name in images:
                new = min(interface.action_steps, images[name].frames)
                row += self.replay.frames[name].transition_bytes(new)
            else:
                row += 2 * values.nbytes
        return row * self.replay.capacity

    def learn(self, steps: int) -> Metrics:
        """Run the gradient updates that are due after `steps` more environment steps.

        Steps are saved up until replay holds a transition, which for an upper level takes a while.
        With several processes, all must have one, since their updates all-reduce together.
        """
        if self.frozen:
            return {}
        self.age += steps
        self._age += steps
        self._run_steps += steps
        self._move_schedules()
        self._unlearned_steps += steps
        if not all(distributed.each(len(self.replay))):
            return {}
        self._observe()
        steps, self._unlearned_steps = self._unlearned_steps, 0
        metrics = {
            f"{part_name}/{name}": value
            for part_name, part in self.parts.items()
            for name, value in part.learn(self.replay, steps).items()
        }
        if metrics and not self.age.is_cpu:
            for finite_check in self._finite_checks:
                finite_check.raise_if_failed()
        return metrics

    @torch.no_grad()
    def label(self, rows: TensorDict) -> TensorDict:
        """Add `reward` and `discount` to a sampled batch, for the target reward + discount * V(s').

        The reward is the sum of the objectives', each of which gives one number for the whole
        decision. After k steps the discount is gamma^k, or 0 if the episode terminated. A time-out
        or a release bootstraps under the same command, as if the level had kept control.
        """
        rows["reward"] = self._reward(rows)
        rows["discount"] = self.interface.discount ** rows["duration"] * ~rows["terminated"]
        return rows

    def training_state(self) -> dict[str, Any]:
        return {"unlearned_steps": self._unlearned_steps, "run_steps": self._run_steps}

    def load_training_state(self, state: dict[str, Any]) -> None:
        self._unlearned_steps, self._run_steps = state["unlearned_steps"], state["run_steps"]
        self._move_schedules()

    def _reward(self, transitions: TensorDict) -> Tensor:
        rewards = {name: each.reward(transitions) for name, each in self.objectives.items()}
        for name, reward in rewards.items():
            if not isinstance(reward, Tensor) or reward.shape != transitions.shape:
                found = list(reward.shape) if isinstance(reward, Tensor) else type(reward).__name__
                raise SkillstackError(
                    f"The reward of objectives.{name} must be a tensor with one number for each "
                    f"transition, here of shape {list(transitions.shape)}, and it is {found}."
                )
        return torch.stack(list(rewards.values())).sum(0)

    def _observe(self) -> None:
        """Show each part the transitions stored since the last call, to update its normalisers.

        This is not done in `store`, because all processes must all-reduce at the same point. One
        that has nothing new takes part with an empty batch.
        """
        new, self._new_transitions = self._new_transitions, []
        if any(distributed.each(len(new))):
            new = new or [self.replay.sample_recent(0, 1)]
            batch = concatenated(new, sum(len(each["duration"]) for each in new))
            if batch["duration"].device != self.age.device:
                batch = batch.to(self.age.device)
            for part in self.parts.values():
                part.observe(batch)

    def _relabel(self, windows: TensorDict) -> TensorDict:
        """Let each objective replace some commands, with goals reached or with other skills, and
        mirror half of the windows if the learner has a symmetry."""
        for objective in self.objectives.values():
            windows["command"] = objective.relabel(windows, self.replay)
        return windows if self.mirror is None else self.mirror.augment(windows)

    def _move_schedules(self) -> None:
        for schedule in self._schedules:
            schedule.move_to(self._run_steps)
        for first_steps in self._first_steps:
            first_steps.move_to(self._age)

    def _read_age(self) -> None:
        self._age = self._run_steps = int(self.age)
        self._move_schedules()
