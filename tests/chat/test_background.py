import threading

import pytest

from cmem.chat.background import Background, BackgroundError, Backlog
from cmem.errors import StoreError


class Work:
    """Serves nobody until it is let go."""

    def __init__(self):
        self.served, self.passes, self.failing = [], [], {}
        self.started, self.go = threading.Event(), threading.Event()

    def __call__(self, users):
        self.started.set()
        assert self.go.wait(60)
        self.served += users
        self.passes.append(users)
        for user in self.failing.keys() & users:
            raise self.failing.pop(user) if users == [user] else self.failing[user]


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


def test_waiting_users_share_a_pass_and_a_failure_in_it_is_one_users_alone(work):
    background, done = Background(work, users_a_pass=2), []
    background.ask("first")
    assert work.started.wait(60)
    for user in "abcd":
        background.ask(user, [lambda user=user: done.append(user)])
    work.failing["c"] = StoreError("damaged")
    work.go.set()
    with pytest.raises(BackgroundError, match="of 'c' are stored"):
        background.wait()
    assert work.passes == [["first"], ["a", "b"], ["c", "d"], ["c"], ["d"]]
    assert done == list("abcd")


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
