"""The docs' tables are those of the stored results."""

from benchmarks import records
from benchmarks.table import BENCHMARKS, Benchmark


def test_the_page_shows_every_stored_result():
    page = records.PAGE.read_text(encoding="utf-8")
    assert page == records.page_with_tables(), "run python -m benchmarks"
    for name, benchmark in BENCHMARKS.items():
        methods = {each["method"].removesuffix(" on a GPU") for each in records.stored(name)}
        assert f"<!-- {name} -->" in page and methods and methods <= benchmark.methods.keys(), name


def test_a_new_result_replaces_that_of_its_method_and_seed(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "RESULTS", tmp_path)
    for seed, value in [(1, 0.12345), (0, 7), (0, 1234.6)]:
        records.store("own", {"method": "plain", "seed": seed, "figures": {"x": value}})
    table = records.table(Benchmark({}, {"x": "return"}), records.stored("own"))
    assert table.splitlines()[-1] == "| plain | 0, 1 | 1235, 0.123 |"
