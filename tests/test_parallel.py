import random
import threading
import time

import pytest

from nacosctl.nacos.parallel import WIDTH, each


@pytest.mark.parametrize("seed", range(5))
def test_results_come_in_order_however_the_calls_nest_and_finish(seed):
    chance = random.Random(seed)

    def tree(depth):
        return [tree(depth - 1) for _ in range(chance.randrange(12))] if depth else chance.random() / 500

    def visit(node):
        return each(visit, node) if isinstance(node, list) else time.sleep(node) or node

    expected = tree(3)
    assert visit(expected) == expected


def test_after_a_failure_the_calls_under_way_end_and_no_other_begins():
    begun, ended, all_busy = [], [], threading.Barrier(WIDTH, timeout=30)

    def call(number):
        begun.append(number)
        all_busy.wait()
        if number == 3:
            raise KeyError(number)
        time.sleep(0.5)
        ended.append(number)

    with pytest.raises(KeyError):
        each(call, range(100))
    assert sorted(begun) == sorted([*ended, 3]) == list(range(WIDTH))
