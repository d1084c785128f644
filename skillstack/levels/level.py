"""One level of a hierarchy: a learner, the objectives that reward it, its replay and its model.

The level's policy is pi(a | s, z). z is its *command*: the action of the level above, or for the
top level a draw from a prior, as a skill is. It holds z for several decisions and then *releases*
control to the level above, which is option termination in a semi-Markov decision process.

In training, `hierarchy/control.py` calls the first four of these for each decision, and the trainer
calls the last after each step of the whole batch of environments:

    act             learner.act chooses a
    on_transition   each objective that keeps a state through the episode sees the new transition
    releases        whether z ends here
    store           the transition goes to replay
    learn           every part's `observe`, then every part's `learn`: objectives first, learner
    last

When the learner samples replay, `_relabel` lets objectives replace some commands and a symmetry
mirror some transitions, and `label` then computes the rewards. core/transitions.py lists
the keys of a batch of transitions.

A *part* is the learner or an objective, and an observation is a dictionary of named *groups*. Steps
are counted over all environments: one step of a batch of 16 is 16 environment steps.
"""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core import distributed
from skillstack.core.errors import SkillstackError, located
from skillstack.core.finite_check import FiniteCheck
from skillstack.core.groups import Groups
from skillstack.core.resumable import Resumable
from skillstack.core.schedules import FirstSteps, Scheduled
from skillstack.core.settings import Count, Fraction, Positive, Settings, takes_settings
from skillstack.core.spaces import Space
from skillstack.core.transitions import Transitions, concatenated
from skillstack.levels.imagination import RewardFunction
from skillstack.levels.interface import Interface
from skillstack.levels.learners.learner import Decision, Learner
from skillstack.levels.objectives.objective import EpisodeState, Objective
from skillstack.levels.offers import LevelBelow, ObjectiveOffer
from skillstack.levels.part import Built, Metrics, Part
from skillstack.levels.recorded import Recorded, Rows
from skillstack.levels.replay import FIXED_TRANSITION_BYTES, Replay
from skillstack.levels.termination import Termination
from skillstack.world_models.model import Model, ModelShape

OBSERVED_ROWS = 20_000  # of a data set, for the normalisers


@dataclass(frozen=True)
class LevelSettings(Settings):
    command: Space | None = None
    """The space of what the level above, or the prior, tells this one. By default, it takes
    none."""
    discount: Fraction = 0.99
    """For each environment step, however long a decision lasts."""
    action_scale: Positive = 1.0
    """The bottom level uses this share of each action's range, about its middle. For actions with
    no bounds, it may be any factor."""
    replay_capacity: Count = 300_000
    """In decisions."""
    data_focus: Fraction = 0.0
    """The share of the samples from `data` that follow its best-rewarded tenth of steps."""
    frozen: bool | None = None
    """It acts, but neither stores nor learns. By default, a level is frozen if it is loaded."""
    explore: bool | None = None
    """Act with noise during training. By default it does, unless it is frozen."""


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
    """Any learner with any objectives.

    below: what this level acts on: the environment, or what the level below shows `upwards`.
    `Hierarchy` supplies it.
    learner, objectives: classes, or `functools.partial`s of them, that take an `Interface`.
    model: a world model to go on with, such as another level's. Without it, the level makes one if
    its learner asks for one.
    """

    age: Tensor  # environment steps trained for, over all runs

    @takes_settings
    def __init__(
        self,
        below: Interface,
        settings: LevelSettings,
        termination: Termination,
        *,
        learner: Any,
        objectives: Mapping[str, Any],
        model: Model | None = None,
    ):
        super().__init__()
        if not objectives:
            raise SkillstackError("A level needs at least one objective.")
        self.termination, self.action_scale = termination, settings.action_scale
        self.frozen, self.data_focus = bool(settings.frozen), settings.data_focus
        self.explore = not self.frozen if settings.explore is None else settings.explore
        self.interface = replace(
            below,
            command=(settings.command or below.command).for_robot(below.robot),
            discount=settings.discount,
            replay_capacity=settings.replay_capacity,
        )
        self.model: Model | None = None
        self._build_parts(learner, objectives, model and model.within(below.observations))
        self.offer = ObjectiveOffer.of_all(each.offer() for each in self.objectives.values())
        self.mirror = None
        if self.learner.symmetry is not None:
            with located("learner.symmetry"):
                seen = self.interface.seeing(self.stored_groups)
                self.mirror = self.learner.symmetry.mirror(seen, self.offer.goal_groups)
                if self.mirror is not None and not self.learner.off_policy:
                    self.learner.use_mirror(self.mirror)
        images = {name: image for name, image in below.images.items() if name in self.groups}
        self.replay = Replay(settings.replay_capacity, self.label, self._relabel, images)
        if self.frozen:  # nor may a level above train what this one offers
            self.requires_grad_(False)
        self.register_buffer("age", torch.zeros((), dtype=torch.long))
        self._schedules = [x for x in self.modules() if isinstance(x, Scheduled) and x.changes]
        self._first_steps = [module for module in self.modules() if isinstance(module, FirstSteps)]
        self._finite_checks = [
            module for module in self.modules() if isinstance(module, FiniteCheck)
        ]
        self.register_load_state_dict_post_hook(lambda level, _: level._read_age())
        self._age = 0  # a copy on the host, since reading the buffer would wait for a GPU
        self._run_steps = 0  # those of its age that schedules count
        self._unlearned_steps = 0
        self._new_transitions: list[Transitions] = []
        self._observes = self.model is not None or any(
            type(part).observe is not Part.observe for part in self.parts.values()
        )

    def _build_parts(
        self, learner: Any, objectives: Mapping[str, Any], given: Model | None
    ) -> None:
        def world_model(shape: ModelShape, needed: Collection[str]) -> Model:
            self.model = model = given or Model(shape)
            model.shape.check_serves(shape)
            if unknown := sorted(set(needed) - model.shape.outputs.keys()):
                raise SkillstackError(f"The given model does not predict {', '.join(unknown)}.")
            return model

        with located("learner"):
            self.learner = _built(
                learner, replace(self.interface, world_model=world_model), Learner
            )
        built, for_objectives = {}, replace(self.interface, learner=self.learner.offer())
        for name, objective in objectives.items():
            with located(f"objectives.{name}"):
                check_name(name)
                built[name] = _built(objective, for_objectives, Objective)
        self.objectives = cast(Mapping[str, Objective], modules := nn.ModuleDict(built))
        with located("learner"):
            self.learner.connect(RewardFunction(self._reward, modules, self.interface))
        if given is not None and self.model is None:
            raise SkillstackError("This level is given a world model, and its learner uses none.")

    @property
    def parts(self) -> dict[str, Part]:
        """The learner comes last, so that it trains on the rewards of the updated objectives."""
        return {**dict(self.objectives.items()), "learner": self.learner}

    @property
    def groups(self) -> dict[str, int]:
        """The observation groups that any part reads."""
        return {name: size for part in self.parts.values() for name, size in part.groups.items()}

    @property
    def stored_groups(self) -> dict[str, int]:
        """Those, and any others that its world model predicts."""
        return {**self.groups, **(self.model.shape.outputs if self.model else {})}

    @property
    def upwards(self) -> Interface:
        """What a level above acts on: its actions are this level's commands."""
        own, decisions = self.interface, self.termination.expected_decisions
        return Interface(
            own.observations,
            action=own.command,
            tasks=own.tasks,
            images=own.images,
            action_steps=decisions * own.action_steps,
            privileged=own.privileged,
            robot=own.robot,
            below=LevelBelow(decisions, self.frozen, self.offer),
        )

    def begin_run(self) -> None:
        """Start its schedules again. A frozen level keeps the values that it ended with."""
        if not self.frozen:
            self._run_steps = 0
            self._move_schedules()
            for objective in self.objectives.values():
                objective.begin_run()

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
    def on_transition(
        self, transitions: TensorDict, ids: Tensor, states: Mapping[str, EpisodeState]
    ) -> Tensor:
        """Show new transitions to the objectives that keep a state through each episode.

        ids: the environments that they come from.
        states: those, for all environments (`Carry.objective_states`), updated in place.
        Returns where a motion task terminates the episode early.
        """
        ends = torch.zeros_like(transitions["terminated"])
        for name, state in states.items():
            before = {key: values[ids.to(values.device)] for key, values in state.items()}
            after = self.objectives[name].on_transition(transitions, before)
            for key, values in after.items():
                state[key] = state[key].index_copy(0, ids.to(values.device), values)
            if (task := self.objectives[name].offer().motion_task) is not None:
                ends |= task.terminates(after["rejections"])
        return ends

    def releases(self, transitions: Transitions, decisions: Tensor) -> Tensor:
        """Whether each transition ends its command. decisions: as for `Termination`."""
        released = transitions["terminated"] | transitions["truncated"]
        if math.isfinite(self.termination.expected_decisions):
            released |= self.termination(decisions)
        for objective in self.objectives.values():
            if type(objective).releases is not Objective.releases:
                released |= objective.releases(
                    transitions["next_observation"], transitions["command"]
                )
        return released

    def store(self, batch: Transitions, previous: Tensor) -> Tensor:
        """Add transitions to replay, and return their serial numbers.

        previous: the serial number of each one's predecessor under the same command, or
        NO_TRANSITION. Replay follows these links to sample sequences.
        """
        if self.frozen:
            return previous
        if self._observes:
            self._new_transitions.append(batch)
        return self.replay.add(batch, previous)

    def take_data(self, rows: Rows, is_new: bool) -> None:
        """Learn from recorded steps of the environment too. is_new: unless its run resumes."""
        if not self.learner.off_policy:
            raise SkillstackError("Its learner is on-policy, and so cannot learn from data.")
        self.replay.recorded = Recorded(
            rows, self.stored_groups, self.interface.command, self.action_scale, self.data_focus
        )
        if not is_new:
            return
        batch = self.replay.recorded.sample(OBSERVED_ROWS)[0].to(self.age.device)
        for part in self.parts.values():
            part.observe(batch)
        if self.model is not None:
            self.model.meet(batch)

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
            for name, size in self.stored_groups.items()
        }
        memory = self.learner.initial_memory().to(self.age.device)[None]
        with torch.random.fork_rng(devices=[]):
            action, _, notes = self.act(seen, torch.zeros(1, interface.command.size), memory, True)
        states = (each.initial_episode_state().values() for each in self.objectives.values())
        parts = [action, *notes.values(), *(each for state in states for each in state)]
        each_takes = (
            sum(each.nbytes for each in parts) + 4 * interface.command.size + FIXED_TRANSITION_BYTES
        )
        for name, values in seen.items():
            if name in images:
                new = min(interface.action_steps, images[name].frames)
                each_takes += self.replay.frames[name].transition_bytes(new)
            else:
                each_takes += 2 * values.nbytes
        return each_takes * self.replay.capacity

    def learn(self, steps: int) -> Metrics:
        """Run the gradient updates that are due after `steps` more environment steps.

        Steps are saved up until replay holds a transition, which for an upper level takes a while.
        With several processes, all must have one, since their updates all-reduce together.
        """
        if self.frozen:
            return {}
        self.age.add_(steps)
        self._age += steps
        self._run_steps += steps
        self._move_schedules()
        self._unlearned_steps += steps
        if not all(distributed.each(len(self.replay))) and self.replay.recorded is None:
            return {}
        if self._observes:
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
    def label(self, batch: TensorDict) -> TensorDict:
        """Add `reward` and `discount` to a sampled batch, for the target reward + discount * V(s').

        The reward is the sum of the objectives', each of which gives one number for the whole
        decision. After k steps the discount is gamma^k, or 0 if the episode terminated. A time-out
        or a release bootstraps under the same command, as if the level had kept control.
        """
        batch["reward"] = self._reward(batch)
        batch["discount"] = self.interface.discount ** batch["duration"] * ~batch["terminated"]
        return batch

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
            if self.model is not None:
                self.model.observe(batch)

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
