import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuherd.verify import transcript
from gpuherd.verify.orders import Outcome

WHOLE = ["rank 0 2 a", "rank 1 2 b", "gpu 0 0 Tegra X1", "kernel 0 0 passed", "sum 0 3", "sum 1 3"]
WORDS = st.sampled_from(
    [*transcript.PATTERNS, "0", "1", "2", "a", "b", "-1", "nan", "9" * 30, "\x1b"]
)


def read(lines, ending="exited"):
    outcome = Outcome(ending=ending, status=0, lines=lines)
    return transcript.read(outcome, {"A": 1, "B": 1}, {"a": "A", "b": "B"})


@given(st.permutations(WHOLE))
def test_ranks_may_report_in_any_order(lines):
    result = read(lines)
    assert result.completed
    assert (result.ranks[0].devices, result.ranks[0].kernels) == (["Tegra X1"], {0: "passed"})


@pytest.mark.parametrize(
    "lines",
    [
        WHOLE[:-1],
        [*WHOLE[:-1], "sum 1 4"],
        ["rank 0 2 a", "rank 1 2 a", "sum 0 3", "sum 1 3"],
        ["rank 0 1 a", "rank 0 1 b", "sum 0 1", "sum 0 1"],
        [],
    ],
    ids=["rank missing", "wrong sum", "wrong node", "jobs of one", "silence"],
)
def test_status_0_alone_is_no_pass(lines):
    assert not read(lines).completed


def test_a_hang_after_the_last_line_is_no_pass():
    assert not read(WHOLE, "timeout").completed


@given(st.lists(st.lists(WORDS, max_size=6).map(" ".join) | st.text()))
def test_any_other_lines_name_no_other_node(lines):
    assert {rank.node for rank in read(WHOLE + lines).ranks.values()} <= {"A", "B"}
