"""Stores: one of ten million short rollouts, and the bytes that opening a remote one fetches."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from threading import Thread
from typing import Any

from .bench import CURSOR, ROLLSCOPE, Bench, whole_heatmap
from .processes import MeasurementError
from .starting import seconds_until
from .table import Baseline, Figure, Line, Missing

_ENTER, _TASK_PAGE = "\r", "Rollout #"
_CREDENTIALS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_DEFAULT_REGION": "us-east-1",
}


def large_store(bench: Bench) -> Iterator[Line]:
    count = bench.store_rollouts
    run, title = bench.data.short_run(count), f"Store of {count:,} short rollouts"
    store = run.with_suffix(".store")
    command = [ROLLSCOPE, store]
    # The store is kept with the data, and a second import finds nothing new.
    is_new = not (store / "rollscope-store.json").exists()
    built = bench.run([ROLLSCOPE, "import", run, "--store", store])
    note = f"{_size_of(store) / 1e6:,.0f} MB; largest process {built.largest_bytes / 1e6:.0f} MB"
    if is_new:
        yield Figure(f"{title}: import", built.seconds, "s", note=note)
    with bench.terminal(command) as terminal:
        first = terminal.expect(CURSOR, terminal.started, whole_heatmap(count))
    yield Figure(f"{title}: first rows, never opened", first.shown_s, "s")
    yield Figure(f"{title}: all copied", first.complete_s, "s")
    times = [seconds_until(bench, command, CURSOR) for _ in range(bench.repeats)]
    yield Figure(f"{title}: heatmap", median(times), "s", bench.targets.store_start)
    with bench.terminal(command) as terminal:
        terminal.expect(whole_heatmap(count), terminal.started)
        for name, keys, cue in (
            ("Report tab", "3", "95% interval"),
            ("Compare tab", "4", "shared tasks"),
            ("Failures tab", "2", r"(?s)▸2 Failures.*wrong-answer"),
            ("a task page", _ENTER, _TASK_PAGE),
        ):
            terminal.peak_until_idle()
            yield Figure(f"{title}: {name}", terminal.press(keys, cue).shown_s, "s")
        peak = max(terminal.peak_until_idle(), terminal.peak_bytes)
    yield Figure(f"{title}: peak memory, explorer", peak, "bytes", bench.targets.store_memory)


def remote_store(bench: Bench) -> Iterator[Line]:
    title = "Fetched to open a remote store and read one rollout"
    try:
        from moto.moto_server.werkzeug_app import create_backend_app
    except ImportError:
        yield Missing(title, "needs the dev extra", is_failure=False)
        return
    sent, stored = list[int](), list[int]()
    with _serving(create_backend_app("s3"), sent, stored) as variables:
        bench.run(
            [ROLLSCOPE, "import", bench.file, "--store", "s3://runs/index"], None, **variables
        )
        sent.clear()
        one = "task=quote-000007 model=sim-3 rollout=1"
        shown = bench.run([ROLLSCOPE, "show", "s3://runs/index", "-w", one], None, **variables)
    if "Quote this shipment" not in shown.output:
        raise MeasurementError(f"the rollout was not shown\n{shown.output}")
    baseline = Baseline("the store", sum(stored), sum(sent) / sum(stored))
    yield Figure(
        title, sum(sent), "bytes", bench.targets.fetched, baseline, f"{len(sent)} requests"
    )


@contextmanager
def _serving(app: Any, sent: list[int], stored: list[int]) -> Iterator[dict[str, str]]:
    """An S3 server on loopback, with one bucket. It notes the size of each reply and upload."""
    from werkzeug.serving import make_server

    def counting(environ: dict[str, Any], respond: Callable[..., Any]) -> Iterable[bytes]:
        if environ["REQUEST_METHOD"] == "PUT":
            stored.append(int(environ.get("CONTENT_LENGTH") or 0))
        body = b"".join(app(environ, respond))
        sent.append(len(body))
        return [body]

    logging.getLogger("werkzeug").disabled = True
    app.test_client().put("/runs", base_url="http://127.0.0.1")
    server = make_server("127.0.0.1", 0, counting, threaded=True)
    Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield _CREDENTIALS | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}"}
    finally:
        server.shutdown()


def _size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
