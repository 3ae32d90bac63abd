"""One name, or one key, means one thing."""

import ast
from collections import defaultdict

from rollscope.tui.keys import SCOPES
from support import PROJECT

SYNONYMS = [
    {"open", "next", "subagent", "submit"},
    {"back", "cancel"},
    {"pane", "complete"},
    {"down", "step", "page"},
    {"across", "rollout"},
    {"order", "sort", "swap"},
    {"metric", "columns", "column", "unwrap"},
    {"axes", "group"},
    {"failure", "advance", "answer"},
    {"rule", "answer"},
    {"label", "label_task"},
    {"list", "rollouts"},
    {"filter", "find"},
    {"undo", "again"},
]


def test_a_key_does_the_same_on_every_screen():
    actions = defaultdict(set)
    for key in (key for scope in SCOPES for key in scope.keys):
        for names, action in key.actions.items():
            for name in names.split(","):
                actions[name].add(action.partition("(")[0])
    mixed = {
        name
        for name, found in actions.items()
        if len(found) > 1 and not any(found <= alike for alike in SYNONYMS)
    }
    assert mixed == {"c", "h"}, "docs/keys.md names these two exceptions"


def test_no_two_public_classes_share_a_name():
    homes = defaultdict(list)
    for path in (
        it for top in ("db", "tui", "sample_runs") for it in (PROJECT / top).rglob("*.py")
    ):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(path.name)
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
