"""A program written against a release keeps working in every later one."""

from tests.surface.record import RELEASED, surface


def test_nothing_that_was_released_is_gone_moved_or_newly_required():
    released, now = set(RELEASED.read_text().splitlines()), surface()
    assert sorted(released - now) == []
    callables = {line for line in released if "(" not in line}
    new_parameters = {line for line in now - released if line.endswith(")")}
    required = {line for line in new_parameters if f"{line} optional" not in now}
    assert sorted(line for line in required if line.partition("(")[0] in callables) == []
