import json

import pytest

from support import CORPUS, needs_corpus, query

MANIFEST = CORPUS / "manifest.json"
ENTRIES = json.loads(MANIFEST.read_text()) if MANIFEST.exists() else []
FIGURES = {
    "rollouts": "count(*)",
    "scored": "count(score)",
    "tasks": "count(DISTINCT (env, task))",
    "models": "count(DISTINCT coalesce(model, ''))",  # the manifest counts an unknown model as one
    "mean_score": "avg(score)",
    "tool_calls": "sum(tool_calls)",
    "errors": "count(error)",
}


@needs_corpus
@pytest.mark.parametrize("entry", ENTRIES, ids=[entry["path"] for entry in ENTRIES])
def test_figures_match_the_manifest(entry):
    truth = {name: value for name, value in entry["truth"].items() if value is not None}
    sql = f"SELECT {', '.join(FIGURES[name] for name in truth)} FROM rollouts"
    [found] = query(sql, CORPUS / entry["path"], *entry.get("args", []))
    assert dict(zip(truth, found, strict=True)) == pytest.approx(truth, abs=1e-6)
