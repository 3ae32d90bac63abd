import pytest

from sharing.runs import RULES, payslips
from support import invoke, write_lines


@pytest.fixture
def run(tmp_path):
    path = write_lines(tmp_path / "results" / "run.jsonl", payslips())
    path.with_name("rules.md").write_text(RULES)
    return path


@pytest.fixture
def export(tmp_path):
    """Gives the page, and what the command said."""

    def export(*arguments):
        printed = invoke("export", *arguments, "--out", tmp_path / "report.html")
        assert printed.status == 0, printed.err
        return (tmp_path / "report.html").read_text(encoding="utf-8"), printed.err

    return export
