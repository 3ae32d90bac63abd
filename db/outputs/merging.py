"""Adding the view `incoming` to a draft's rollouts. What was rescored replaces its former self."""

from pathlib import Path

from msgspec import Struct

from ..engine import Connection
from ..store import identity, schema

_OF_THE_PLACE = ("run", "file", "exported", "run_from_file", "id", "own_key", "twin", "stated")
_AS_READ = [it for it in schema.COLUMNS if it not in (*_OF_THE_PLACE, *schema.DERIVED_COLUMNS)]
_CELL = ", ".join((identity.HOME, "stated", *identity.NAMES, "rollout"))
_VERDICT = ("score", "status", "pass_at")


class Imported(Struct):
    added: int
    updated: int
    unchanged: int
    total: int


class Merged(Struct):
    counts: Imported
    renamed_runs: dict[str, str] = {}
    remarks: list[str] = []
    """Remarks for the user on what had to be guessed."""


def merge(connection: Connection) -> Merged:
    def count(sql: str) -> int:
        return connection.execute(sql).fetchall()[0][0]

    _pair_up(connection)
    if rewritten := _retire_overwritten_runs(connection):
        _pair_up(connection)
    renamed = _name_runs(connection)
    remarks = [
        f"{file} now holds another run; it is kept beside the earlier one, as {renamed[run]}"
        for file, run in rewritten
        if run in renamed
    ]
    connection.execute(
        """CREATE TEMP TABLE pairs AS
           SELECT fresh.id, former.id AS former_id,
                  fresh.exported AND (NOT former.exported
                      OR former.has_transcript > fresh.has_transcript) AS is_grafted,
                  fresh.verdict <> former.verdict AS is_rescored,
                  coalesce(fresh.parts <> coalesce(former.parts, 0), false) AS has_parts,
                  if(is_grafted, is_rescored OR has_parts,
                     fresh.content <> former.content) AS has_changed,
                  is_rescored AND NOT fresh.exported AND fresh.is_bare AS is_guess
           FROM fresh JOIN former USING (same)"""
    )
    if guesses := count("SELECT count(*) FROM pairs WHERE is_guess"):
        remarks.append(
            f"{guesses:,} with nothing but a score to tell them by were taken to be rescored; "
            "to keep runs apart that share a path, import each with its own --set run=NAME"
        )
    _graft(connection)
    connection.execute(
        """CREATE TEMP TABLE staying AS SELECT id FROM pairs WHERE is_grafted OR NOT has_changed;
           DELETE FROM draft.rollout_data
           WHERE id IN (SELECT former_id FROM pairs WHERE has_changed);
           INSERT INTO draft.rollout_data FROM grafted;
           CREATE TEMP TABLE taken AS
           SELECT id FROM fresh SEMI JOIN draft.rollout_data USING (id)"""
    )
    connection.execute(
        f"""INSERT INTO draft.rollout_data SELECT * EXCLUDE (new_name) REPLACE (
                if(id IN (FROM taken), {identity.OTHER_ID}, id) AS id,
                if(run_from_file, coalesce(new_name, run), run) AS run)
            FROM (SELECT incoming.*, new_name FROM incoming LEFT JOIN renamed
                  ON renamed.file = {identity.HOME})
            WHERE id NOT IN (FROM staying)"""
    )
    paired = count("SELECT count(DISTINCT id) FROM pairs")
    updated = count("SELECT count(DISTINCT id) FROM pairs WHERE has_changed")
    added = count("SELECT count(*) FROM fresh") - paired
    total = count("SELECT count(*) FROM draft.rollout_data")
    return Merged(Imported(added, updated, paired - updated, total), renamed, remarks)


def _pair_up(connection: Connection) -> None:
    """Create the tables `fresh` and `former`, whose rows are one rollout where `same` is equal."""
    facts = ", ".join(identity.FACTS)
    both = f"""SELECT true AS is_fresh, {facts} FROM incoming
               UNION ALL SELECT false, {facts} FROM draft.rollout_data"""
    connection.execute(
        f"""CREATE OR REPLACE TEMP TABLE sameness AS
            SELECT is_fresh, id, same FROM ({identity.with_sameness(both)})"""
    )
    particulars = f"""
        id, exported, has_transcript, run_from_file, hash({_CELL}) AS cell,
        {identity.HOME} AS file, run,
        hash({", ".join(_AS_READ)}) AS content, hash(score, status) AS verdict,
        CASE WHEN len(components) > 0 THEN hash(components) END AS parts,
        starts_with(own_key, '{identity.BARE}') AND NOT {identity.STATES_RUN} AS is_bare"""
    connection.execute(
        f"""CREATE OR REPLACE TEMP TABLE fresh AS FROM (SELECT {particulars} FROM incoming)
            JOIN (FROM sameness WHERE is_fresh) USING (id);
            CREATE OR REPLACE TEMP TABLE met AS
            FROM sameness WHERE NOT is_fresh AND same IN (SELECT same FROM fresh);
            CREATE OR REPLACE TEMP TABLE former AS
            FROM (SELECT {particulars} FROM draft.rollout_data WHERE id IN (SELECT id FROM met))
            JOIN met USING (id)"""
    )


def _retire_overwritten_runs(connection: Connection) -> list[tuple[str, str]]:
    """Set apart the former runs of files that now hold another. Returns each file with its run.

    Those are the files in which more scored rollouts gave way to others than have stayed.

    Its former rollouts are stated to be of their run, so that none is taken for one of the new.
    """
    rewritten = connection.execute(
        f"""SELECT file, min(run) FROM fresh WHERE run_from_file AND NOT exported GROUP BY file
            HAVING count(*) FILTER (same IN (SELECT same FROM former)) < count(*) FILTER (
                same NOT IN (SELECT same FROM former) AND cell IN (
                    SELECT hash({_CELL}) FROM draft.rollout_data
                    WHERE run_from_file AND score IS NOT NULL AND id NOT IN (SELECT id FROM met)))
            ORDER BY 1"""
    ).fetchall()
    for file, _ in rewritten:
        connection.execute(
            f"""UPDATE draft.rollout_data SET run_from_file = false, stated = json_merge_patch(
                    if(stated = '', '{{}}', stated), json_object('run', run))
                WHERE {identity.HOME} = ? AND run_from_file""",
            [file],
        )
    return rewritten


def _name_runs(connection: Connection) -> dict[str, str]:
    """Keep runs named after files apart from earlier imports' runs. Returns each one's new name."""
    earlier = connection.execute(
        f"""SELECT DISTINCT {identity.HOME}, run, run_from_file FROM draft.rollout_data
            WHERE NOT exported"""
    ).fetchall()
    known = {file: run for file, run, is_named in earlier if is_named}
    retired = {(file, run) for file, run, is_named in earlier if not is_named}
    taken, retired_files = set(known.values()), {file for file, _ in retired}
    connection.execute("CREATE TEMP TABLE renamed (file VARCHAR, new_name VARCHAR)")
    renamed: dict[str, str] = {}
    for file, run in connection.execute(
        "SELECT DISTINCT file, run FROM fresh WHERE run_from_file ORDER BY 1"
    ).fetchall():
        name, number = known.get(file, run), 1
        folders = list(Path(file).parts[: -len(Path(run).parts)])
        is_rewritten = file in retired_files
        while file not in known and (name in taken or (file, name) in retired):
            if is_rewritten or len(folders) <= 1:
                name = f"{run} ({(number := number + 1)})"
            else:
                name = f"{folders.pop()}/{name}"
        taken.add(name)
        if name != run:
            renamed[run] = name
            connection.execute("INSERT INTO renamed VALUES (?, ?)", [file, name])
    return renamed


def _graft(connection: Connection) -> None:
    """Create the table `grafted`: rollouts with the grading of their rescored exports.

    An export may hold less than its original, so it gives only what it has.
    """
    is_whole = "export.details <> '{}' OR export.has_transcript"
    when = {
        **dict.fromkeys(_VERDICT, "true"),
        **dict.fromkeys(
            schema.EXPLANATION_COLUMNS, f"{is_whole} OR export.status <> former.status"
        ),
        **dict.fromkeys(("details", *schema.COMPARISON_COLUMNS), is_whole),
        **dict.fromkeys(("components", *schema.COMPONENT_COLUMNS), "len(export.components) > 0"),
    }
    taken = ", ".join(
        f"CASE WHEN {condition} THEN export.{name} ELSE former.{name} END AS {name}"
        for name, condition in when.items()
    )
    changed = "FROM pairs WHERE is_grafted AND has_changed"
    connection.execute(
        f"""CREATE TEMP TABLE grafted AS SELECT former.* REPLACE ({taken})
            FROM (FROM draft.rollout_data WHERE id IN (SELECT former_id {changed})) AS former
            JOIN ({changed}) AS pair ON pair.former_id = former.id
            JOIN (FROM incoming WHERE id IN (SELECT id {changed})) AS export
            ON export.id = pair.id"""
    )
