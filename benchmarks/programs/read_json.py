"""`read_json.py ROWS DATABASE`: DuckDB alone copies the rows into a table with zstd transcripts."""

import sys

import duckdb

COLUMNS = {
    **dict.fromkeys(("env", "model", "task", "category", "subcategory", "status"), "VARCHAR"),
    **dict.fromkeys(("rollout", "score", "latency_s", "cost_usd"), "DOUBLE"),
    **dict.fromkeys(("expected", "components", "messages"), "JSON"),
}


def main(rows: str, database: str) -> None:
    declared = ", ".join(
        f"{name} {'VARCHAR USING COMPRESSION zstd' if kind == 'JSON' else kind}"
        for name, kind in COLUMNS.items()
    )
    # With the default size, the whole file is one row group, which one thread compresses.
    options = "ROW_GROUP_SIZE 2048, STORAGE_VERSION 'latest'"
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH '{database}' AS plain ({options}); USE plain")
        connection.execute(f"CREATE TABLE rollouts ({declared})")
        connection.execute(f"INSERT INTO rollouts FROM read_json(?, columns = {COLUMNS})", [rows])


if __name__ == "__main__":
    main(*sys.argv[1:])
