import threading

import pytest

from cmem.chat.background import Background, BackgroundError, Backlog
from cmem.errors import StoreError


class Work:
    """Serves nobody until it is let go."""

    def __init__(self):
        self.served, self.failing = [], {}
        self.started, self.go = threading.Event(), threading.Event()

    def __call__(self, user):
        self.started.set()
        assert self.go.wait(60)
        self.served.append(user)
        if user in self.failing:
            raise self.failing.pop(user)


@pytest.fixture
def work():
    return Work()


@pytest.fixture
def busy(work):
    background = Background(work)
    background.ask("first")
    assert work.started.wait(60)
    return background


def test_a_waiting_user_is_served_once_and_one_being_served_is_served_again(work, busy):
    for user in ("a", "first", "a"):
        busy.ask(user, [lambda user=user: work.served.append(f"chore of {user}")])
    assert busy.backlog() == Backlog(waiting=3, failed=0)
    work.go.set()
    busy.wait()
    assert work.served == ["first", "chore of a", "chore of a", "a", "chore of first", "first"]


def test_spare_work_comes_last(work, busy):
    busy.ask_if_idle(["old"])
    busy.ask("live")
    work.go.set()
    busy.wait()
    assert work.served == ["first", "live", "old"]


def test_stopping_finishes_what_is_due_and_drops_spare_work(work, busy):
    busy.ask_if_idle(["old"])
    busy.ask("live")
    stopping = threading.Thread(target=busy.stop)
    stopping.start()
    while busy.backlog().waiting > 2:
        stopping.join(0.01)
    work.go.set()
    stopping.join()
    assert work.served == ["first", "live"]


@pytest.mark.parametrize("error", [StoreError("the disk is full"), ZeroDivisionError("the disk is full")])
def test_a_failure_is_logged_spares_the_others_and_is_raised_once(work, busy, caplog, error):
    work.failing["first"] = error
    busy.ask("second")
    work.go.set()
    with pytest.raises(BackgroundError, match=r"'first'.*the disk is full"):
        busy.wait()
    assert work.served == ["first", "second"]
    assert "the disk is full" in caplog.text
    busy.wait()


def test_a_later_success_makes_up_for_a_failure(work, busy):
    work.failing["first"] = StoreError("busy")
    busy.ask("first")
    work.go.set()
    busy.wait()
    assert work.served == ["first", "first"]
