"""Files that the first release opened as plain rows keep the keys that it gave them."""

import runpy
from pathlib import Path

import pytest

from rollscope.db.ingest.counts import Counts
from rollscope.db.ingest.parts import Reading
from rollscope.db.readers.source import Scan, Source

# As the first release itself gave them for each format's sample.
LABEL_KEYS = {
    "deepeval": ["c48fad47621dd69b", "2646faa0d549a3a7"],
    "openhands": ["036030eee3f7b7c5", "6ddd28f4b1630f3f", "e071cabcd8266763"],
    "swe_agent": ["57e0ac542a7cb089"],
    "terminal_bench": ["182bd6761b668279"],
    "evalscope": ["b4caa351ef8ae18f", "cfa301cab57ba5d6"],
    "lighteval": ["7315ec8df92a4250"],
    "bfcl": ["2d83976dbdd59ea9"],
}


@pytest.mark.parametrize("name", LABEL_KEYS)
def test_label_keys_are_the_first_releases(tmp_path, name):
    path = runpy.run_path(str(Path(__file__).with_name(f"test_{name}.py")))["write_sample"](
        tmp_path
    )
    source = Source(path, Scan(path.parent, files=frozenset([path])), named=True)
    keys = [row.label_key for row in Reading(source, Counts()).rows()]
    assert keys[: len(LABEL_KEYS[name])] == LABEL_KEYS[name]
