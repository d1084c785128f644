import pytest

from skillstack import SkillstackError
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.settings import Positive, checked
from skillstack.levels.pace import Pace


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        (3, [3, 3, 3]),
        ({"start": 2, "end": 1, "steps": 100}, [2, 1.75, 1]),
        ({"start": 2, "end": 1, "steps": 100, "power": 2}, [2, 1.5625, 1]),
        (lambda step: step / 5, [0, 5, 200]),
    ],
)
def test_values(schedule, expected):
    scheduled, values = Scheduled(schedule), []
    for step in (0, 25, 1000):
        scheduled.move_to(step)
        values.append(scheduled.value)
    assert values == expected


@pytest.mark.parametrize(
    "schedule", ["fast", 0, {"start": 1, "end": 2}, {"start": 1, "end": 0, "steps": 5}, True]
)
def test_a_bad_schedule_is_refused_by_name(schedule):
    with pytest.raises(SkillstackError, match="std"):
        checked(Schedule[Positive], "std", schedule)


def test_updates_follow_a_scheduled_ratio_and_keep_their_fractions_over_a_resume():
    def pace():
        return Pace({"start": 0.5, "end": 0, "steps": 40}, warmup_steps=10)

    def advance(pace, step):
        for each in pace.modules():
            if isinstance(each, Scheduled):
                each.move_to(step)
        return pace.advance(10)

    first, resumed = pace(), pace()
    assert [advance(first, step) for step in (0, 10)] == [0, 3]  # 3.75
    resumed.load_training_state(first.training_state())
    assert [advance(resumed, step) for step in (20, 30, 40)] == [3, 1, 0]  # 2.5, 1.25 and 0
