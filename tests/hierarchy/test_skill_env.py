from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import skillstack
from skillstack import Box, Discrete, Goal, Goals, Hierarchy, Policy, SkillEnv, SkillVectorEnv
from skillstack.levels.learners.learner import Decision
from tests.environments import Clock, clocks
from tests.parts import Obedient, level

point_mass = partial(gymnasium.make, "skillstack/PointMass-v0")


def policy(environment=None, **levels):
    environment = environment or skillstack.make_environment("skillstack/PointMass-v0")
    return Policy(Hierarchy(environment.spaces, levels))


class Homing(Obedient):
    def __init__(self, interface):
        super().__init__(interface)
        self.groups, self.goals = {"position": 2}, interface.command

    def act(self, observation, command, memory, explore):
        return Decision((self.goals.place(command) - observation["position"]).clamp(-1, 1), memory)


def homing():
    top = level(Homing, command=Goals([-3, -3], [3, 3]), objectives={"goal": Goal})
    return policy(top=top, low=level(Obedient, command=Box(2), control_interval=2))


def test_a_step_is_one_command_with_its_summed_reward_and_any_success():
    skills = policy(clocks({}), only=level(command=Box(1), termination_probability=0.9))
    env = SkillEnv(Clock(length=7, success_at=4), skills, control_interval=3)
    env.reset()
    steps = [env.step([0.5]) for _ in range(3)]
    assert [(observation[2], *rest) for observation, *rest in steps] == [
        (3, 3.0, False, False, {"success": False, "duration": 3}),
        (6, 3.0, False, False, {"success": True, "duration": 3}),
        (7, 1.0, False, True, {"success": False, "duration": 1}),
    ]
    assert skills.stack.top.termination.control_interval is None
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([0.5])


def test_a_goal_is_given_in_metres_and_held_until_arrival():
    env = SkillEnv(point_mass(), homing())
    assert env.action_space == gymnasium.spaces.Box(-3, 3, (2,))
    env.reset(seed=0)
    observation, *_, truncated, _ = env.step([2, -1])
    assert 0.3 < np.linalg.norm(observation["position"] - [2, -1]) <= 0.5 and not truncated


def test_discrete_skills_are_indices():
    env = SkillEnv(point_mass(), policy(only=level(Obedient, command=Discrete(2))), 20)
    assert env.action_space == gymnasium.spaces.Discrete(2)
    env.reset(seed=0)
    assert env.step(np.int64(1))[0]["position"] == pytest.approx([0, 1.6], abs=0.15)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_vector_form_equals_single_ones_with_instances_out_of_step(mode):
    single = [lambda: SkillEnv(point_mass(), homing())] * 3
    envs = (
        SkillVectorEnv([point_mass] * 3, homing(), autoreset_mode=mode),
        SyncVectorEnv(single, autoreset_mode=mode),
    )
    np.testing.assert_equal(*(each.reset(seed=1) for each in envs))
    envs[0].action_space.seed(0)
    durations, endings = set(), 0
    for _ in range(8):
        goals = envs[0].action_space.sample()
        ours, theirs = (each.step(goals) for each in envs)
        np.testing.assert_equal(ours[:4], theirs[:4])
        durations |= set(ours[4].get("duration", ()))
        endings += ours[3].sum()
        if mode == AutoresetMode.DISABLED and ours[3].any():
            for each in envs:
                each.reset(options={"reset_mask": ours[3]})
    assert len(durations) > 5 and endings > 3


@pytest.mark.filterwarnings("ignore:.*infinity", "ignore:.*different from the unwrapped")
def test_gymnasium_accepts_it_with_a_stored_planner_inside(skills_run):
    check_env(SkillEnv(point_mass(), skillstack.load(skills_run), 2), skip_render_check=True)


def test_a_stack_without_commands_is_refused():
    with pytest.raises(skillstack.SkillstackError, match="takes no command"):
        SkillEnv(Clock(), policy(clocks({}), only=level()))
