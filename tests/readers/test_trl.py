import duckdb

from rollscope.db.readers.trl import READER
from support import read_with

TEXT = """('2 + 2?', '4', 1.0, 0.5, 0.7), ('2 + 2?', '5', 'NaN'::REAL, 0.5, -0.7),
          ('?', '', NULL, NULL, 0)"""
CHAT = "([{role: 'user', content: '2 + 2?'}], [{role: 'assistant', content: '4'}], 1.0, 0.0, 0)"


def write_step(folder, step, rows):
    path = folder / "grpo" / "completions" / f"completions_{step:05}.parquet"
    path.parent.mkdir(parents=True, exist_ok=True)
    duckdb.sql(
        f"""SELECT {step} AS step, prompt, completion, a::DOUBLE AS exact, b::DOUBLE AS tidy,
                   7 AS num_tokens, 'sums' AS topic, c::DOUBLE AS advantage
            FROM (VALUES {rows}) t(prompt, completion, a, b, c)"""
    ).write_parquet(str(path))
    return path


def write_sample(folder):
    write_step(folder, 1, TEXT)
    write_step(folder, 2, CHAT)
    return folder


def test_the_score_is_the_sum_of_the_rewards_that_apply(tmp_path):
    rollouts, sources = read_with(READER, write_sample(tmp_path))
    assert [(r.checkpoint, r.score) for r in rollouts] == [(1, 1.5), (1, 0.5), (1, None), (2, 1)]
    text, partial, _, chat = rollouts
    assert (text.run, text.model, text.category, text.task) == ("grpo", "grpo", "sums", chat.task)
    assert text.messages == chat.messages
    assert [(c.name, c.score) for c in partial.components] == [("exact", None), ("tidy", 0.5)]
    assert (text.metadata["advantage"], text.metadata["num_tokens"]) == (0.7, 7)
    (warning,) = [problem for source in sources for problem in source.problems]
    assert "plain sum of exact, tidy" in warning.reason


def test_one_reward_can_be_chosen_and_a_repeated_batch_is_marked(tmp_path):
    write_step(tmp_path, 1, CHAT)
    write_step(tmp_path, 2, CHAT)
    rollouts, (first, second) = read_with(READER, tmp_path, mapping=(("score", "tidy"),))
    assert [(r.score, r.metadata.get("repeated")) for r in rollouts] == [(0, None), (0, True)]
    assert not first.problems
    assert "same batch" in second.problems[0].reason


def read_images(folder, column):
    prompt = """[{role: 'user', content: ['{"type":"image"}', 'How many?']}]"""
    duckdb.sql(
        f"""SELECT 1 AS step, {prompt} AS prompt, '3' AS completion, 1::DOUBLE AS exact,
                   n AS {column}, 0 AS advantage FROM (VALUES (3), (3), (7)) t(n)"""
    ).write_parquet(str(folder / "completions_1.parquet"))
    rollouts, (source,) = read_with(READER, folder)
    return rollouts, [problem.reason for problem in source.problems]


def test_a_logged_solution_tells_questions_apart_and_is_no_reward(tmp_path):
    (a, b, c), problems = read_images(tmp_path, "solution")
    assert a.other_name == b.other_name != c.other_name
    assert (a.task, a.score, problems) == (c.task, 1, [])


def test_images_without_a_solution_bring_a_warning(tmp_path):
    rollouts, problems = read_images(tmp_path, "num_tokens")
    assert {r.other_name for r in rollouts} == {None}
    assert "count as one task" in problems[0]
