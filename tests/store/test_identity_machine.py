"""Files are written, changed, moved, exported, imported and labelled in a seeded random order.

The model is what a user expects: each attempt counts once with its latest score, a label stays
on the attempts that were chosen, and a database loses nothing. Every attempt has a serial number
in its metadata, which no key takes in.
"""

import random
import shutil

import pytest

from support import invoke, query, write_lines

SEEN = """SELECT (metadata->>'serial')::INT, score, list(label) FILTER (label IS NOT NULL)
          FROM rollouts LEFT JOIN labels USING (id) GROUP BY id, 1, 2 ORDER BY 1"""
STEPS = 22


class World:
    def __init__(self, folder, seed, cache):
        self.draw, self.cache = random.Random(seed), cache
        self.results, self.db = folder / "results", folder / "kept.duckdb"
        self.serials = iter(range(10**6))
        self.files = {}
        """The attempts in each result file."""
        self.exported, self.stored = {}, {}
        """Scores by serial number."""
        self.tied = set()
        """Files that an export or the database refers to by path."""
        self.labels = {}

    def new_attempt(self, kind, run):
        serial, draw = next(self.serials), self.draw
        row = {"task": draw.choice("ab"), "model": "sim", "score": draw.choice([0, 1])}
        row["metadata"] = {"serial": serial}
        if kind == "transcripts":
            return row | {"completion": f"reply {serial}"}
        if kind == "trials":
            return row | {"trial_id": f"trial-{serial}"}
        return row | {"task": f"t{serial % 4}", "run": run}

    def write(self, path=None):
        kind = self.draw.choice(["transcripts", "trials", "scores"])
        run = f"run {next(self.serials)}"
        path = path or self.results / f"{next(self.serials)}.jsonl"
        self.save(path, [self.new_attempt(kind, run) for _ in range(4)])

    def rewrite(self):
        self.write(self.any_file())

    def reorder(self):
        rows = self.files[path := self.any_file()]
        self.save(path, self.draw.sample(rows, len(rows)))

    def remove_a_row(self):
        rows = self.files[path := self.any_file()]
        self.save(path, rows[1:] or rows)

    def rescore(self):
        rows = self.files[path := self.any_file()]
        self.save(path, [row | {"score": self.draw.choice([0, 0.5, 1])} for row in rows])

    def move(self):
        if (path := self.any_file()) not in self.tied:
            moved = self.results / "moved" / f"{next(self.serials)}.jsonl"
            moved.parent.mkdir(exist_ok=True)
            self.files[path.rename(moved)] = self.files.pop(path)

    def export(self):
        path = self.any_file()
        failing = {serial: it for serial, it in self.scores(path).items() if it < 1}
        if failing and self.exported.keys().isdisjoint(failing):
            ending = self.draw.choice(["jsonl", "csv", "parquet", "duckdb"])
            out = self.results / f"export-{next(self.serials)}.{ending}"
            assert invoke("export", path, "-w", "is:failing", "--out", out).status == 0
            self.exported |= failing
            self.tied.add(path)

    def import_(self):
        scores = self.scores(path := self.any_file())
        done = invoke("import", path, "--db", self.db, "--json").json
        assert done["added"] == len(scores.keys() - self.stored.keys())
        self.stored |= scores
        self.tied.add(path)

    def label(self):
        serials = self.draw.sample(sorted(self.scores(self.any_file())), 1)
        name, remove = self.draw.choice(["odd", "bug"]), self.draw.random() < 0.3
        if remove and (given := [it for it in self.open() if name in self.labels.get(it, ())]):
            serials = given[:1]
        where = f"meta.serial={serials[0]}"
        assert invoke("label", name, self.results, "-w", where, *["--remove"] * remove).status == 0
        held = self.labels.setdefault(serials[0], set())
        held.discard(name) if remove else held.add(name)

    def clear_the_cache(self):
        shutil.rmtree(self.cache)

    def any_file(self):
        return self.draw.choice(sorted(self.files))

    def save(self, path, rows):
        self.files[write_lines(path, rows)] = rows

    def scores(self, path):
        return {row["metadata"]["serial"]: row["score"] for row in self.files[path]}

    def open(self):
        return self.exported | {k: v for path in self.files for k, v in self.scores(path).items()}

    def check(self, path, scores):
        wanted = [(it, scores[it], self.labels.get(it, set())) for it in sorted(scores)]
        assert [(*row, set(labels or ())) for *row, labels in query(SEEN, path)] == wanted


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_lost_counted_twice_or_mislabelled(tmp_path, cache, seed):
    world = World(tmp_path, seed, cache)
    moves = [world.write, world.rewrite, world.reorder, world.remove_a_row, world.rescore]
    moves += [world.move, world.export, world.import_, world.label, world.clear_the_cache]
    world.write()
    world.label()
    for move in world.draw.sample(moves * 3, STEPS):
        print(move.__name__)
        move()
        world.check(world.results, world.open())
        if world.stored and move in (world.import_, world.label):
            world.check(world.db, world.stored)
