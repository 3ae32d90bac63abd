import pytest

from support import write_lines


def call(name, arguments="{}", id="1"):
    return {"id": id, "function": {"name": name, "arguments": arguments}}


def payslip(model, task, rollout, tax, *, category="Calculation", prefix="", reference="first"):
    answer = f'{prefix}{{"gross": "400.00", "tax": {tax}}}'
    right = tax == 198.58
    status = "malformed" if prefix else "passed" if right else "failed"
    lookups = [call("lookup", f'{{"row": "{reference}"}}', "a"), call("read", id="b")]
    return {
        "env": "Payroll", "model": model, "mode": "Tool use", "task": task, "rollout": rollout,
        "category": category, "subcategory": "at the cap", "status": status,
        "score": -0.5 if prefix else float(right), "latency_s": 7.2 * rollout, "cost_usd": 0.0011,
        "expected": {"gross": 400, "tax": 198.58},
        "components": [{"name": "exact", "score": float(status == "passed"), "clauses": ["R5"],
                        "explanation": "compared to the cent"}],
        "metadata": {"difficulty": "hard" if task == 10 else "easy"},
        "messages": [
            {"role": "user", "content": f"Work out payslip {task}."},
            {"role": "assistant", "reasoning_content": "First the rates.", "tool_calls": lookups},
            {"role": "tool", "tool_call_id": "b", "content": "gross pay 400"},
            {"role": "tool", "tool_call_id": "a", "content": f"rate 7% for task {task}"},
            {"role": "assistant", "content": answer},
        ],
    }  # fmt: skip


@pytest.fixture
def run(tmp_path):
    """Two models on three tasks, twice each. Only `hasty` fails: on task 2, and twice on 10."""
    tasks = {1: "Calculation", 2: "Calculation", 10: "Traps"}
    faults = {
        (2, 2): {"tax": 198.57, "reference": "second"},
        (10, 1): {"tax": 198.58, "prefix": "Here it is: "},
        (10, 2): {"tax": 150},
    }
    rows = [
        payslip(
            model,
            task,
            n,
            category=category,
            **((model == "hasty" and faults.get((task, n))) or {"tax": 198.58}),
        )
        for model in ("careful", "hasty")
        for task, category in tasks.items()
        for n in (1, 2)
    ]
    return write_lines(tmp_path / "results" / "run.jsonl", rows)
