import pytest

from skillstack import SkillstackError
from skillstack.core.errors import check_positive
from skillstack.core.schedules import Scheduled


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        (3, [3, 3, 3]),
        ({"start": 2, "end": 1, "steps": 100}, [2, 1.75, 1]),
        (lambda step: step / 5, [0, 5, 200]),
    ],
)
def test_values(schedule, expected):
    scheduled, values = Scheduled("std", schedule), []
    for step in (0, 25, 1000):
        scheduled.move_to(step)
        values.append(scheduled.value)
    assert values == expected


@pytest.mark.parametrize(
    "schedule", ["fast", 0, {"start": 1, "end": 2}, {"start": 1, "end": 0, "steps": 5}, True]
)
def test_a_bad_schedule_is_refused_by_name(schedule):
    with pytest.raises(SkillstackError, match="std"):
        Scheduled("std", schedule, check_positive)
