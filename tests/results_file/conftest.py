import pytest

from analysis.results_file import reader


@pytest.fixture(autouse=True)
def fixed_today(monkeypatch):
    """The date for which the cases that have fixtures were written."""
    monkeypatch.setenv("MATCHUPS_TODAY", "2027-01-05")


@pytest.fixture
def parse_lines(tmp_path):
    def parse_lines(*lines, **options):
        (tmp_path / "games.csv").write_text("\n".join(lines), encoding="utf-8")
        return reader.parse_results(tmp_path / "games.csv", **options)

    return parse_lines
