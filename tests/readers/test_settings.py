import pytest

from rollscope.db.readers.settings import settings_in


@pytest.mark.parametrize(
    "name",
    [
        "api_key", "OPENAI_API_KEY", "apiKey", "hf_token", "Authorization", "client_secret",
        "extra_headers", "seed", "max_retries", "max_connections", "request_timeout", "log_level",
        "base_url", "api_base", "output_dir", "run_id", "num_eval_examples", "epochs",
    ],
)  # fmt: skip
def test_secrets_and_what_honest_repeats_differ_in_are_left_out(name):
    assert settings_in({name: "x", "deep": {name: "x"}, "listed": [{name: "x"}]}) == {}


@pytest.mark.parametrize(
    "name", ["max_tokens", "token_limit", "reasoning_tokens", "parallel_tool_calls", "logit_bias"]
)
def test_what_bears_on_results_stays(name):
    assert settings_in({"body": {name: 5}}, "env") == {f"env.body.{name}": "5"}


def test_one_value_has_one_spelling():
    typed = {"a": 1.0, "b": True, "c": None, "d": {}, "e": "<function f at 0x1a>"}
    as_text = {"a": "1.0", "b": "True", "c": "None", "e": "<function f at 0x2b>"}
    assert (
        settings_in(typed) == settings_in(as_text) == {"a": "1", "b": "true", "e": "<function f>"}
    )


def test_a_secret_under_a_plain_name_is_not_shown():
    values = {"a": "https://me:hunter2@x", "b": "sk-hunter2hunter2", "c": "--api-key hunter2"}
    settings = settings_in(values)
    assert settings.keys() == {"c"}
    assert "hunter2" not in settings["c"]


def test_long_values_are_short_and_still_differ():
    settings = settings_in({"a": "x" * 99, "b": "x" * 98 + "y"})
    assert len(settings["a"]) == 12
    assert settings["a"] != settings["b"]
