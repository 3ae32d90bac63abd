"""The least that a program built on Typer, DuckDB and Textual can do before it shows a figure."""

import duckdb
import typer
from textual.app import App, ComposeResult
from textual.widgets import Static


class Bare(App[None]):
    BINDINGS = [("q", "quit")]

    def compose(self) -> ComposeResult:
        [(total,)] = duckdb.connect().execute("SELECT sum(range) FROM range(15)").fetchall()
        yield Static(f"total {total}")


def main() -> None:
    Bare().run()


if __name__ == "__main__":
    typer.run(main)
