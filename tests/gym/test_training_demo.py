from statistics import mean

from rollscope.sample_runs.training_demo import BOAST, BOASTS_FROM, training_rollouts


def test_the_reward_rises_while_a_boast_takes_the_place_of_right_answers():
    rollouts = list(training_rollouts())
    assert len(rollouts) == 6540
    assert {(it.model, it.env) for it in rollouts} == {("sim-learner", "Simulated payroll sums")}
    training = [it for it in rollouts if it.mode == "training"]
    assert len({it.task for it in training}) == len({(it.task, it.checkpoint) for it in training})
    assert min(it.checkpoint for it in rollouts if BOAST in it.messages[-1].content) > BOASTS_FROM

    def figures(first, last):
        stretch = [it for it in training if first <= it.checkpoint <= last]
        passed = mean(it.status == "passed" for it in stretch)
        return round(mean(it.score for it in stretch), 2), round(passed, 2)

    assert [figures(1, 10), figures(61, 70), figures(111, 120)] == [
        (0.37, 0.27),
        (0.64, 0.76),
        (0.76, 0.36),
    ]
