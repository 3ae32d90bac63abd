"""The arguments that commands share. This loads nothing heavy, since `--help` needs it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ...db.chat.endpoint import USUAL_KEY
from ...db.errors import RollscopeError

_CHOOSING = "Which rollouts"
_READING = "How files are read"

Json = Annotated[bool, Option("--json", help="Print JSON.")]
Markdown = Annotated[bool, Option("--markdown", help="Print Markdown, for a ticket.")]


def key_env_option(panel: str | None = None) -> Any:
    """`--key-env`, listed in this panel of the help."""
    return Option(
        "--key-env",
        metavar="NAME",
        show_default=USUAL_KEY,
        rich_help_panel=panel,
        help="The variable that holds the key.",
    )


@dataclass
class Options:
    """The rollouts that a command is about, and how they are read."""

    where: Annotated[
        list[str] | None,
        Option("--where", "-w", metavar="FILTER", rich_help_panel=_CHOOSING,
               help="A filter, such as 'is:failing model:glm score<0.5'."),
    ] = None  # fmt: skip
    model: Annotated[
        list[str] | None,
        Option("--model", "-m", metavar="TEXT", rich_help_panel=_CHOOSING,
               help="The model of this name, else all that contain it."),
    ] = None  # fmt: skip
    category: Annotated[
        list[str] | None,
        Option("--category", "-c", metavar="TEXT", rich_help_panel=_CHOOSING,
               help="The category of this name, else all that contain it."),
    ] = None  # fmt: skip
    pass_at: Annotated[
        float | None,
        Option("--pass-at", metavar="X", rich_help_panel=_READING,
               help="Pass from this score up, overriding stored verdicts."),
    ] = None  # fmt: skip
    weights: Annotated[
        list[str] | None,
        Option("--weights", metavar="NAME=X,…", rich_help_panel=_READING,
               help="Score by a weighted sum of components: correct=2,length=-0.5."),
    ] = None  # fmt: skip
    rows: Annotated[
        str | None,
        Option("--rows", metavar="PATH", rich_help_panel=_READING,
               help="The list of rows in a JSON file, or a workbook's sheet."),
    ] = None  # fmt: skip
    mapping: Annotated[
        list[str] | None,
        Option("--map", metavar="OURS=THEIRS", rich_help_panel=_READING,
               help="Where a key lies in your rows: score=result.value."),
    ] = None  # fmt: skip
    overrides: Annotated[
        list[str] | None,
        Option("--set", metavar="OURS=VALUE", rich_help_panel=_READING,
               help="Supply or override a value: model=mine."),
    ] = None  # fmt: skip
    labels: Annotated[
        Path | None,
        Option("--labels", metavar="FILE", rich_help_panel=_READING,
               help="Keep labels in this file, not in your data folder."),
    ] = None  # fmt: skip
    answers: Annotated[
        Path | None,
        Option("--answers", metavar="FILE", rich_help_panel=_READING,
               help="Keep a judge's answers in this file, not in your data folder."),
    ] = None  # fmt: skip
    rules: Annotated[
        Path | None,
        Option("--rules", metavar="FILE", rich_help_panel=_READING,
               help="The environment's rulebook, in Markdown."),
    ] = None  # fmt: skip
    strict: Annotated[
        bool,
        Option("--strict", rich_help_panel=_READING, help="Fail if any record is unreadable."),
    ] = False
    workers: Annotated[
        int | None,
        Option("--workers", metavar="N", min=1, envvar="ROLLSCOPE_WORKERS",
               rich_help_panel=_READING, help="Import in at most this many processes."),
    ] = None  # fmt: skip
    cluster: Annotated[
        str | None,
        Option("--cluster", metavar="ADDRESS", rich_help_panel=_READING,
               help="Import, and search a store, on this Dask scheduler's workers."),
    ] = None  # fmt: skip


Paths = Annotated[
    list[Path],
    Argument(
        metavar="PATH", readable=False, help="Result files, folders, URLs, databases or stores."
    ),
]


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter that is a dataclass, such as `Options`, into the options that make it."""
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        it.name: it.annotation for it in parameters if is_dataclass(it.annotation)
    }
    shared = [
        inspect.Parameter(
            it.name, inspect.Parameter.KEYWORD_ONLY, default=it.default, annotation=it.type
        )
        for group in groups.values()
        for it in fields(group)
    ]
    own = [it for it in parameters if it.name not in groups]

    @wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{it.name: given.pop(it.name) for it in fields(group)})
        command(**given)

    vars(run)["__signature__"] = inspect.Signature([*own, *shared])
    run.__annotations__ = {it.name: it.annotation for it in (*own, *shared)}
    return run


def require_one_form(as_json: bool, markdown: bool) -> None:
    if as_json and markdown:
        raise RollscopeError("give --json or --markdown, not both")
