"""What tells two Inspect AI runs of one task and model apart."""

from collections import Counter
from typing import Any

from .settings import settings_in
from .values import as_dict, as_list, as_text, dig

_LIMITS = ("message", "token", "turn", "time", "working", "cost")


def settings_of(header: dict[str, Any]) -> dict[str, str]:
    spec, config = header["eval"], as_dict(header["eval"].get("config"))
    limits = {f"{kind}_limit": config.get(f"{kind}_limit") for kind in _LIMITS}
    if config.get("token_limit_type") != "all":
        limits["token_limit_type"] = config.get("token_limit_type")
    settings = (
        settings_in(spec.get("model_generate_config"))
        | settings_in(dig(header, "plan", "config"))
        | settings_in(spec.get("model_args"), "model")
        | settings_in(limits | {"task_version": spec.get("task_version")})
        | _plan([as_dict(step) for step in as_list(dig(header, "plan", "steps"))])
    )
    for role, played_by in as_dict(spec.get("model_roles")).items():
        described = played_by if isinstance(played_by, dict) else {"models": played_by}
        settings |= settings_in(described, f"role.{role}")
    return settings


def _plan(steps: list[dict[str, Any]]) -> dict[str, str]:
    names = [(as_text(step.get("solver")) or "step").rpartition("/")[2] for step in steps]
    settings = settings_in({"plan": "+".join(names)})
    seen: Counter[str] = Counter()
    for name, step in zip(names, steps, strict=True):
        seen[name] += 1
        # In newer logs `params` has the defaults too, which older logs lack.
        given = step.get("params_passed", step.get("params"))
        settings |= settings_in(given, f"{name}#{seen[name]}" if seen[name] > 1 else name)
    return settings
