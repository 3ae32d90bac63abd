import re
import runpy
import shlex
import shutil

import pytest
import typer

from rollscope.db.columns import COLUMN_NAMES
from rollscope.tui.cli import app
from support import PROJECT, invoke, read_with, write_lines

DOCS = PROJECT / "docs"
PAGES = [PROJECT / "README.md", *sorted(DOCS.glob("*.md"))]
COMMANDS = typer.main.get_command(app).commands


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def examples_in(page):
    """`gym` and `ask` need an endpoint, and have tests of their own."""
    lines = [] if page.stem in ("gym", "ask") else "".join(blocks_of(page, "sh")).splitlines()
    return [line for line in lines if line.startswith("rollscope ")]


def test_the_keys_are_current():
    keys_page = runpy.run_path(str(DOCS / "refresh.py"))["keys_page"]
    assert text_of(DOCS / "keys.md") == keys_page(), "run python docs/refresh.py"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_described_with_exactly_its_options(name):
    page = text_of(DOCS / "commands.md")
    own = re.search(rf"^\| `{name}[ `].*\|(.*)\|$", page, re.MULTILINE)[1]
    shared = re.search(r"that reads\n(.*?)```", page, re.DOTALL)[1]
    judges = re.search(r"^The judge's options.*", page, re.MULTILINE)[0]
    described = own + shared * (name not in ("gym", "cache")) + judges * ("judge's" in own)
    options = {it for param in COMMANDS[name].params for it in param.opts if it.startswith("-")}
    assert set(re.findall(r"`(--?[a-z-]+)", described)) == options


@pytest.fixture(scope="module")
def example_files(demo_file, tmp_path_factory):
    """One folder for all the pages, so that the demo is imported once."""
    folder = tmp_path_factory.mktemp("examples")
    (folder / "results").mkdir()
    shutil.copy(demo_file, folder)
    shutil.copy(demo_file, folder / "results")
    write_lines(folder / "log.jsonl", [{"case": {"id": 1}, "grades": [{"value": 0.5}]}])
    return folder


@pytest.fixture
def among_examples(example_files, monkeypatch):
    monkeypatch.chdir(example_files)
    given = set(example_files.rglob("*"))
    yield
    for written in sorted(set(example_files.rglob("*")) - given, reverse=True):
        written.rmdir() if written.is_dir() else written.unlink()


@pytest.mark.parametrize("page", [*filter(examples_in, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, among_examples):
    for line in examples_in(page):
        printed = invoke(*shlex.split(line, comments=True)[1:])
        assert printed.status == line.endswith("# exits with 1"), (line, printed.err)
        assert not re.search("none of|warning", printed.err), line


def test_the_walkthrough_quotes_the_demo(demo_file):
    page = text_of(DOCS / "walkthrough.md")
    first, second, *_ = invoke("failures", demo_file, "--json").json
    assert f"In {first['count']} rollouts the field `{first['field']}`" in page
    assert f"`{second['cause']}`, says `{second['recovered']} recovered`" in page
    traps = invoke("diff", demo_file, "-c", "Traps", "--json").json
    assert f"fallen by {-100 * traps['delta']:.1f} points" in page


def test_every_column_is_described():
    assert [name for name in COLUMN_NAMES if f"`{name}`" not in text_of(DOCS / "columns.md")] == []


def test_the_example_reader_works(tmp_path):
    [code] = blocks_of(DOCS / "architecture.md", "python")
    module = {"__package__": "rollscope.db.readers", "__name__": "rollscope.db.readers.puzzles"}
    exec(code, module)
    row = {"puzzle": 7, "points": "0.5", "dialogue": [{"role": "user", "content": "Go on."}]}
    [rollout], _ = read_with(module["READER"], write_lines(tmp_path / "run.jsonl", [row]))
    assert (rollout.task, rollout.score, rollout.messages[0].content) == ("7", 0.5, "Go on.")


@pytest.mark.parametrize("command", ["report", "diff", "failures"])
def test_the_keys_of_the_json_are_named(command, demo_file):
    printed = invoke(command, demo_file, "--json").json
    top = printed[0] if isinstance(printed, list) else printed
    keys = {*top, *top.get("groups", [{}])[0], *top.get("base", {})}
    described = text_of(DOCS / "commands.md").partition("## JSON")[2]
    assert keys <= set(re.findall(r"\w+", described))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert page.name == "README.md" or f"(docs/{page.name})" in text_of(PAGES[0])
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = (page.parent / (file or page.name)).read_text("utf-8", "ignore").lower()
        assert not heading or f"# {heading.replace('-', ' ')}\n" in target, (file, heading)


def test_ci_ends_with_the_readmes_test_command():
    last = text_of(PROJECT / ".ci" / "run").splitlines()[-1]
    assert f"&& .venv/bin/{last}\n" in text_of(PAGES[0])
