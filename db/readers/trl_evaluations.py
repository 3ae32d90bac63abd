"""The steps at which TRL logged an evaluation over the training batch, by the trainer's state."""

from pathlib import Path

from .neighbours import Ground, files_in, per_version, question
from .source import Scan, Source, read_document
from .values import as_dict, as_integer, as_list, as_number

STATE_FILE = "trainer_state.json"
_STATES = (STATE_FILE, f"checkpoint-*/{STATE_FILE}")


def grounds(output: Path) -> Ground:
    return files_in(output, *_STATES)


def latest(source: Source, output: Path, step: int) -> tuple[int, int] | None:
    """The last evaluation up to a step: its own step, and its prompts, or 0 for unknown."""
    return source.ask([grounds(output)], _latest, str(output), str(step))


@question
def _latest(scan: Scan, output: str, step: str) -> tuple[int, int] | None:
    return latest_in(scan, Path(output), int(step))


def latest_in(scan: Scan, output: Path, step: int) -> tuple[int, int] | None:
    """What `latest` gives, for use within a question."""
    saved_at, every, prompts = scan.once(("trl state", output), lambda: _newest(scan, output))
    last = max((it for it in prompts if it <= step), default=None)
    # The state is saved only now and then, and evaluations go on as before.
    if every and last is not None and (planned := step - step % every) > saved_at:
        return planned, prompts[last]
    return None if last is None else (last, prompts[last])


def _newest(scan: Scan, output: Path) -> tuple[int, int, dict[int, int]]:
    own, saved = (scan.looks.listing(output, pattern) for pattern in _STATES)
    saved = sorted(saved, key=lambda path: (len(path.parent.name), path.parent.name))
    states = filter(None, (scan.if_readable(_state, path) for path in (*own, *saved[-2:])))
    return max(states, key=lambda state: state[0], default=(0, 0, {}))


@per_version
def _state(path: Path) -> tuple[int, int, dict[int, int]]:
    """The step that it was saved at, the steps between evaluations, and the prompts of each."""
    state = as_dict(read_document(path))
    sizes: dict[int, dict[str, int]] = {}
    for entry in map(as_dict, as_list(state.get("log_history"))):
        step = as_integer(entry.get("step"))
        for key, value in entry.items():
            if step is not None and key.startswith("eval_") and key.endswith("_runtime"):
                name = key.removesuffix("runtime")
                rate = as_number(entry.get(f"{name}samples_per_second")) or 0
                sizes.setdefault(step, {})[name] = as_integer((as_number(value) or 0) * rate) or 0
    saved_at = as_integer(state.get("global_step")) or 0
    every = max(0, as_integer(state.get("eval_steps")) or 0)
    is_regular = every and 0 < saved_at // every == sum(it > 0 and not it % every for it in sizes)
    prompts = {step: sum(counts.values()) for step, counts in sizes.items()}
    return saved_at, every if is_regular else 0, prompts
