import trio

from oarlock_core.system import Timer


async def test_it_calls_the_last_callback_at_the_first_time(nursery, autojump_clock):
    timer, calls = Timer(nursery), []
    timer.set(2, lambda: calls.append("first"))
    await trio.sleep(1)
    timer.set(2, lambda: calls.append(trio.current_time()))
    await trio.sleep(10)
    assert calls == [2]


async def test_once_cleared_it_calls_nothing_leaves_no_task_and_can_be_set_again(
    nursery, autojump_clock
):
    timer, calls = Timer(nursery), []
    timer.set(2, lambda: calls.append("cleared"))
    timer.clear()
    timer.set(3, lambda: calls.append(trio.current_time()))
    await trio.sleep(4)
    timer.set(60, lambda: calls.append("cleared"))
    timer.clear()
    await trio.sleep(1)
    assert (calls, nursery.child_tasks) == ([3], frozenset())
