"""SAC and PPO beside those of SBX, in JAX, which needs `pip install sbx-rl`.

Both have SBX's default sizes, its updates for each step, and as many environments. Each keeps
its own learning rates. They train in turns. The first, in which both compile, is not timed.
"""

import time
from collections.abc import Callable
from functools import partial

import gymnasium
import numpy as np

import skillstack as ss
from benchmarks.trials import Figures, Trial
from skillstack.core.randomness import seed_everything

LEARNERS = {
    "SAC": partial(ss.SAC, width=256, batch_size=256, updates_per_step=1, warmup_steps=100),
    "PPO": partial(ss.PPO, width=64, rollout_size=2048, minibatch_size=64, epochs=10),
}
TURN, EPISODES = 2048, 20  # steps, and for the final return


def mean_return(env_id: str, act: Callable[[np.ndarray], np.ndarray]) -> float:
    """Over one episode on each of EPISODES instances, from the same starts for every policy."""
    envs = gymnasium.make_vec(env_id, EPISODES, "sync")
    observation, _ = envs.reset(seed=1000)
    returns, running = np.zeros(EPISODES), np.ones(EPISODES, dtype=bool)
    while running.any():
        observation, reward, terminated, truncated, _ = envs.step(act(observation))
        returns += reward * running
        running &= ~(terminated | truncated)
    return float(returns.mean())


def steps_a_second(name: str, env_id: str, turns: int, envs: int, trial: Trial) -> Figures:
    import sbx
    from stable_baselines3.common.env_util import make_vec_env

    steps_each = {"n_steps": TURN // envs} if name == "PPO" else {}
    seed_everything(trial.seed)
    theirs = getattr(sbx, name)(
        "MlpPolicy", make_vec_env(env_id, envs), seed=trial.seed, **steps_each
    )
    environment = ss.make_environment(env_id, envs)
    level = partial(ss.Level, learner=LEARNERS[name], objectives={"task": ss.Task})
    ours = ss.Trainer(
        ss.Hierarchy(environment.spaces, {"task": level}), environment, trial.seed, compile=True
    )
    turn = {"ours": ours.run, "theirs": partial(theirs.learn, reset_num_timesteps=False)}
    processor, wall = dict.fromkeys(turn, 0.0), dict.fromkeys(turn, 0.0)
    for index in range(turns):
        for who, train in turn.items():
            before = time.process_time(), time.monotonic()
            train(TURN + (who == "ours" and index == 0) * 64)  # so that its rollout is full
            processor[who] += bool(index) * (time.process_time() - before[0])
            wall[who] += bool(index) * (time.monotonic() - before[1])
    policy, steps = ss.Policy(ours.stack), TURN * (turns - 1)
    return (
        {who: steps / seconds for who, seconds in processor.items()}
        | {f"{who}_wall": steps / seconds for who, seconds in wall.items()}
        | {"our_return": mean_return(env_id, policy.act)}
        | {"their_return": mean_return(env_id, lambda x: theirs.predict(x, deterministic=True)[0])}
    )
