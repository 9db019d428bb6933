from datetime import datetime

import pytest

from cmem.summaries.faithful import unfaithful

DEPLOY = "部署在 3 台机器上，不用 K8s"


@pytest.mark.parametrize(
    ("text", "source"),
    [
        (DEPLOY, DEPLOY),
        ("决定部署在三台机器上，不使用 K8s", DEPLOY),
        ("预算为 5000 元", "预算五千块吧"),
        ("用户搬到上海", "我上个月搬到上海了"),
        ("项目由李娜负责", "这个项目交给李娜了"),
        ("用户对花生过敏", "我花生过敏，别放"),
        ("Budget: $5,000", "we can spend 5k dollars"),
        ("The launch is on March 3.", "Launch: 2026-03-03"),
        ("The launch is in March.", "We launch on 3 March."),
        ("The user avoids Kubernetes.", "I don't want Kubernetes anywhere near this"),
        ("K8s is not used.", "We don't use K8s."),
        ("Loves tofu", "I don't eat meat and love tofu"),
        ("Decided on Postgres.", "let's go with postgres, not mysql"),
        ("Looking forward to the Lisbon trip", "I can't wait for the Lisbon trip"),
        ("Alice's team owns the gateway.", "The gateway belongs to Alice and her team."),
    ],
)
def test_a_fair_rewording_passes(text, source):
    assert unfaithful(text, source) is None


@pytest.mark.parametrize(
    ("text", "source", "fault"),
    [
        ("部署在 5 台机器上，不用 K8s", DEPLOY, "number"),
        ("Budget: 50,000", "we can spend 5k", "number"),
        ("Order 3 racks", "Order racks by 3 March", "number"),
        ("Budget: €5,000", "we can spend $5,000", "amount"),
        ("工期三周", "工期三天", "amount"),
        ("The launch is on 4 March.", "We launch on 3 March.", "date"),
        ("The launch is on 3 March.", "We launch in March.", "date"),
        ("周四交报告", "周五交报告", "date"),
        ("Went to Paris on 2023-05-23", "Yesterday I went to Paris", "date"),
        ("部署在 3 台机器上，不用 Docker", DEPLOY, "name"),
        ("Decided on MySQL.", "let's go with Postgres", "name"),
        ("Alice owns the gateway.", "Bob owns the gateway.", "name"),
        ("项目由王强负责", "这个项目交给李娜了", "name"),
        ("用户搬到北京", "我上个月搬到上海了", "name"),
        ("部署在 3 台机器上，使用 K8s", DEPLOY, "negation"),
        ("喜欢吃辣", "我不喜欢吃辣", "negation"),
        ("eat meat", "I never eat meat", "negation"),
        ("Doesn't like coffee", "I like coffee", "negation"),
        ("Decided on MySQL.", "let's go with Postgres, not MySQL", "negation"),
    ],
)
def test_a_misstatement_is_named(text, source, fault):
    assert fault in unfaithful(text, source)


def test_a_relative_date_may_be_written_out():
    source, said = "Yesterday I went to Paris", datetime(2023, 5, 24)
    assert unfaithful("Went to Paris on 2023-05-23", source, said=said) is None
    assert "date" in unfaithful("Went to Paris on 2023-05-24", source, said=said)
