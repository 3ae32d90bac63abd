"""`failures`, `audit`, `signals` and `label`: why rollouts fail, and who is to blame."""

from typing import Annotated

from typer import Argument, Option

from ...db.errors import RollscopeError
from .options import Json, Markdown, Options, Paths, require_one_form, with_options


@with_options
def failures(
    paths: Paths,
    options: Options,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Group by this column, such as label.")
    ] = None,
    as_json: Json = False,
    markdown: Markdown = False,
) -> None:
    """Group failures by cause, largest group first."""
    from ...db.queries.failures import failure_groups, failures_of
    from ...db.queries.figures_json import failures_json
    from ..render.failures import failure_report
    from .opening import opened
    from .output import show_json

    require_one_form(as_json, markdown)
    with opened(paths, options) as it:
        column = by and it.column(by).name
        if as_json:
            groups = failure_groups(it.store, it.selection, column, by_stretches=False)
            return show_json(list(failures_json(groups, column, by)))
        found = failures_of(it.store, it.selection, column, are_rewards=it.scale.is_reward)
        return it.print(failure_report(found, it.scale), markdown=markdown)


@with_options
def audit(
    paths: Paths,
    options: Options,
    summary: Annotated[
        bool, Option("--summary", help="Only what was examined, and what is at stake.")
    ] = False,
    as_json: Json = False,
    markdown: Markdown = False,
) -> None:
    """Find where the grader or the expected answer is suspect."""
    from ...db.queries.audit import OF_VERDICTS, audit_of, suspicions
    from ...db.queries.catalog import totals
    from ...db.queries.figures_json import audit_json
    from ...db.queries.tasks import questions_of
    from ..render.audit import audit_summary, suspicion_tables
    from ..render.figures import score_advice
    from .opening import opened
    from .output import show_json

    require_one_form(as_json, markdown)
    with opened(paths, options) as it:
        if as_json and summary:
            return show_json(audit_json(audit_of(it.store, it.selection, by_stretches=False)))
        found = [] if summary else list(suspicions(it.store, it.selection))
        if as_json:
            return show_json(found)
        audited, advice = audit_of(it.store, it.selection), ""
        if it.scale.is_reward:
            found = [one for one in found if one.kind not in OF_VERDICTS]
            audited = audited.without_verdicts()
            advice = score_advice(totals(it.store, it.selection), it.scale)
        questions = questions_of(it.store, (one.task for one in found))
        blocks = [*audit_summary(audited, advice), *suspicion_tables(found, questions)]
        return it.print(blocks, markdown=markdown)


@with_options
def signals(paths: Paths, options: Options, as_json: Json = False) -> None:
    """Show how common each signal is, among failing and among passing rollouts."""
    from ...db.queries.figures_json import signals_json
    from ...db.queries.signals import signal_figures
    from ..render.signals import signal_report
    from .opening import opened
    from .output import show, show_json

    with opened(paths, options) as it:
        found = signal_figures(it.store, it.selection)
        if as_json:
            show_json(signals_json(found))
        else:
            show(signal_report(found, it.scale))


@with_options
def label(
    name: Annotated[str, Argument(metavar="LABEL", help="Your verdict, such as grader-bug.")],
    paths: Paths,
    options: Options,
    note: Annotated[str | None, Option(metavar="TEXT", help="A note to keep with it.")] = None,
    remove: Annotated[bool, Option("--remove", help="Take the label away.")] = False,
    tasks: Annotated[
        bool, Option("--tasks", help="Label their tasks, in every run now and later.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Label the rollouts that match a filter, or their tasks."""
    from ...db.annotations.labelling import relabel
    from ...db.queries.listing import ids_of
    from ..render.labelling import relabelled
    from .opening import opened
    from .output import show_json, tell

    if options.where is None and not (options.model or options.category):
        raise RollscopeError("say which rollouts with --where; --where '' means all of them")
    with opened(paths, options) as it:
        ids = ids_of(it.store, it.selection)
        done = relabel(it.results.labels, it.store, ids, name, note, remove=remove, of_tasks=tasks)
        if as_json:
            show_json({"label": done.label, "removed": remove, "rollouts": done.rollouts})
        else:
            tell(relabelled(done, remove=remove, of_tasks=tasks, for_tasks="--tasks"))
