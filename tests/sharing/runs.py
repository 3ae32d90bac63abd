"""Runs for the page's tests, and a way to read the page without a browser."""

import re
from html import unescape

MARKUP = """</noscript></template></script><script>hit=1</script><img src=x onerror="hit=1">'&lt;"""
RULES = "# R1 Rounding\n\nRound to the cent.\n"


def payslip(model, task, number, tax=100, *, category="Sums", prefix="", padding=""):
    is_right = tax == 100 and not prefix
    steps = [
        message
        for at in range(9)
        for message in (
            {"role": "assistant", "reasoning_content": f"Think {at}.", "tool_calls": [
                {"id": str(at), "function": {"name": "lookup", "arguments": f'{{"row": {at}}}'}}]},
            {"role": "tool", "tool_call_id": str(at), "content": f"rate {at}% {padding}"},
        )
    ]  # fmt: skip
    return {
        "env": "Payroll", "model": model, "task": task, "rollout": number, "category": category,
        "score": float(is_right), "expected": {"tax": 100}, "latency_s": 2.5, "cost_usd": 0.01,
        "components": [{"name": "exact", "score": float(is_right), "clauses": ["R1"]}],
        "messages": [
            {"role": "user", "content": f"Work out payslip {task}."},
            *steps,
            {"role": "assistant", "content": f'{prefix}{{"tax": {tax}}}',
             "reasoning_content": f"Reply of {model} to {task}, try {number}."},
        ],
    }  # fmt: skip


def payslips(padding=""):
    """On six tasks, twice each. Both models are wrong on traps; `hasty` also talks on task 1."""
    return [
        payslip(
            model, task, number,
            99 if task > 4 and (number == 2 or model == "hasty") else 100,
            category="Traps" if task > 4 else "Sums",
            prefix="Here: " if (model, task, number) == ("hasty", 1, 2) else "",
            padding=padding,
        )
        for model in ("careful", "hasty")
        for task in range(1, 7)
        for number in (1, 2)
    ]  # fmt: skip


def everywhere(text, number, model):
    """A rollout with this text in every place that takes any."""
    call = {"id": text, "function": {"name": text, "arguments": text}}
    return {
        "env": text, "model": f"{model} {text}", "mode": text, "task": text, "run": text,
        "category": f"{number} {text}", "subcategory": text, "rollout": number, "score": number % 2,
        "expected": {text: text}, "answer": {text: f"not {text}"}, "metadata": {text: text},
        "error": text if number == 2 else None,
        "components": [{"name": text, "score": 0, "clauses": [text], "explanation": text}],
        "messages": [
            {"role": "system", "content": text},
            {"role": "user", "content": text},
            {"role": "assistant", "content": text, "reasoning_content": text, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": text, "content": text},
            {"role": "assistant", "content": text},
        ],
    }  # fmt: skip


def words(html):
    return " ".join(unescape(re.sub("<[^>]*>", " ", html)).split())


def section(html, name):
    """Its figures for the whole run."""
    return words(re.search(rf'<section id="{name}".*?(?=<template|</section>)', html, re.S)[0])


def replies(html):
    """The model, task and number of each rollout whose transcript is there."""
    found = re.findall(r"Reply of (\w+) to (\d+), try (\d+)\.", html)
    return {(model, int(task), int(number)) for model, task, number in found}
