"""What a call takes along to other processes, how often it crosses, and how much of it is alive at once."""

import pytest
from support import MAPS, peak_memory, plain_build_only, run
from traffic import traffic

TWO = ["--cap-threads", "4", "--cap-processes", "2"]
SEEDED = [*TWO, "--cap-seed", "1"]
MEGABYTE = 10**6


def output(built, *arguments, **options):
    return run(built("values"), *arguments, **options).stdout.strip()


@pytest.mark.parametrize("options", [*MAPS, SEEDED], ids=" ".join)
def test_every_function_starts_in_the_callers_rounding_mode(built, options):
    assert output(built, "rounding", *options) == "1 12"


@pytest.mark.parametrize("count", [1, 3, 40])
def test_elements_keep_a_large_alignment_in_another_process(built, count):
    assert output(built, "aligned", count, *TWO) == "1"


def test_a_deep_token_crosses_or_names_the_limit(built):
    assert output(built, "nest", 3000, *TWO) == "3000"
    assert output(built, "nest", 10**5, "--cap-threads", 2) == "100000"


@plain_build_only
def test_a_token_that_is_too_deep_to_cross_names_the_limit(built):
    assert "nested more than 10000 tokens deep" in run(built("values"), "nest", 10**5, *TWO, status=1).stderr


@pytest.mark.parametrize("case, result", [("shares", "50000"), ("broadcast", ""), ("table", "1000")])
def test_a_shared_array_crosses_once(built, case, result):
    done, (_, size) = traffic(built("values"), case, "--cap-threads", 8, "--cap-processes", 2)
    assert done.stdout.strip() == result and MEGABYTE * 0.99 < size < MEGABYTE * 1.1


def test_an_array_that_changes_between_parts_crosses_again(built):
    assert output(built, "changes", *TWO) == str(sum(999 + i for i in range(9)))


@plain_build_only
def test_messages_of_a_reduction_grow_with_the_logarithm_of_its_parts(built):
    done, (tokens, _) = traffic(built("values"), "total", 10**7, "--cap-processes", 8, "--cap-threads", 8)
    assert int(done.stdout) == sum(range(10**7)) and tokens < 8 * 2 * 60


def test_a_step_below_one_fails_the_call(built):
    assert output(built, "stride", 0) == "the loop's step is 0: it needs 1 or more"


def test_a_hint_reaches_a_leaf_that_is_running_in_a_third_process(built):
    assert output(built, "search", "--cap-threads", 3, "--cap-processes", 3) == "7"


def test_a_bad_index_in_cap_count_fails_the_call(built):
    assert output(built, "outside") == "cap_count: there is no Node[5]: the array has 2 elements"


@pytest.mark.parametrize("options", [TWO, SEEDED], ids=" ".join)
def test_a_changed_global_fails_only_where_it_would_be_wrong(built, options):
    assert output(built, "global", 0, *options).split() == ["3", "1"]
    failure, again = output(built, "global", 1, *options).splitlines()
    assert "'scale'" in failure and "`shared`" in failure and again == "1"


@pytest.mark.parametrize("options", [TWO, SEEDED], ids=" ".join)
def test_on_stop_runs_in_every_process(built, options):
    stopped = output(built, "shares", *options, env={"SAY_STOP": "1"}).splitlines()
    assert sorted(stopped) == ["50000", "Worker[0] stops", "Worker[1] stops"]


@plain_build_only
@pytest.mark.parametrize("arguments, result, most", [(["pipeline", 4, "--cap-threads", 200], 120, 64),
                                                     (["tree", 9, "--cap-threads", 2], 512, 160)])
def test_windows_count_what_parts_really_hold(built, arguments, result, most):
    done, peak = peak_memory(built("values"), *arguments)
    assert int(done.stdout) == result and peak < most


def test_traffic_of_a_recursion_is_linear(built):
    runs = [traffic(built("values"), "steps", depth, *TWO) for depth in (500, 2000)]
    assert [int(done.stdout) for done, _ in runs] == [1000, 4000]
    assert runs[1][1][1] < 5 * runs[0][1][1]
