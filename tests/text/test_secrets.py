import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmem.text.secrets import MASK, mask, mask_within

# Keys are put together here, so that no scanner takes this file for a leak.
NOISE = "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF" * 2
PEM = "-----{} RSA PRIVATE KEY-----"
KEYS = [
    *(
        prefix + NOISE
        for prefix in ("sk-", "sk-ant-api03-", "sk-proj-", "ghp_", "github_pat_", "glpat-", "hf_", "AIza")
    ),
    *(prefix + NOISE for prefix in ("sk_live_", "xoxb-1234-", "npm_", "123456789:AA")),
    "AKIA" + NOISE[:16].upper(),
    "LTAI" + NOISE[:20],
    f"eyJ{NOISE}.eyJ{NOISE}.{NOISE}",
    f"{PEM.format('BEGIN')}\n{NOISE}\n{NOISE}==\n{PEM.format('END')}",
]


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("sentence", ["Use {} for now.", "我的是{}别外传", 'KEY="{}"'])
def test_a_key_is_masked_wherever_it_stands(key, sentence):
    assert mask(sentence.format(key)) == (sentence.format(MASK), 1)


@pytest.mark.parametrize(
    ("sentence", "secret"),
    [
        ("password={}", "letmein"),
        ("password={} and then retry", "hunter2"),
        ("DB_PASSWORD={}\nDB_PORT=5432", "p@ss.w0rd!"),
        ("password={}", "$ecret99"),
        ("password={}", "abc(123)x!"),
        ("password={}", "mypassword"),
        ('{{"password": "{}", "id": 7}}', "correct horse battery"),
        ("password={}", "john.doe"),
        ('token=log_in(password="{}")', "letmein"),
        ("Password: {}", "swordfish"),
        ("my wifi password is {}.", "Tiger4411"),
        ("The password for the router is {}", "Tiger4411"),
        ("I changed my password to {}, ok?", "Tiger4411"),
        ("my password is {}", "swordfish"),
        ("My password is {} and my name is Sam", "swordfish"),
        ("The wifi password was {}, I think", "blue-heron"),
        ("I changed my email password to {}.", "swordfish"),
        ("My password's {}", "hunter2"),
        ("我的密码是{}", "abc123"),
        ("我的密码是{}别告诉别人", "swordfish"),
        ("Server=db;Pwd={};Port=1", "Tiger4411"),
        ("/login?password={}&next=home", "Tiger4411"),
        ("mysql --password {} app", "Tiger4411"),
        ("数据库密码是{}，别告诉别人", "abc123"),
        ("密码：{}", "123456"),
        ("密碼改成{}了", "Tiger4411"),
        ("账号 admin 密码 {}", "Tiger4411"),
        ("配置里password={}就能连", "Tiger4411"),
        ("postgres://app:{}@db.example.com/app", "p@ss:word"),
        ("连接redis://:{}@localhost:6379试试", "Tiger4411"),
        ("Authorization: Bearer {}", NOISE),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("aws_secret_access_key = {}", f"wJal/{NOISE}"),
        ("apiKey: '{}'", "0123456789abcdef"),
        ("密钥是{}。", "0123456789abcdef"),
        ("https://hooks.slack.com/services/{}", f"T000/B000/{NOISE}"),
        ("Half a key: {} and so on", f"{PEM.format('BEGIN')}\n{NOISE}\n{NOISE}"),
    ],
)
def test_a_labelled_secret_is_masked_and_its_sentence_is_kept(sentence, secret):
    masked = sentence.format(MASK)
    assert mask(sentence.format(secret)) == (masked, 1)
    assert mask(masked) == (masked, 0)


@pytest.mark.parametrize(
    "text",
    [
        "Order 20260302001 cost 3,000; call 13800138000",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, id 0a1b2c3d-0000-4000-8000-000000000000",
        "pip install sk-learn-extra-utilities for task-0123456789abcdefghijklmn",
        "The password is wrong. Forgot password: click the link",
        "My password is expired, your password is weak and the password was reset. The password is here",
        "My password is over twelve letters. You need a password to continue. The password is case-sensitive.",
        "密码是什么？密码是8位数，我忘了密码",
        "def login(password: str, token: Optional[str] = None):",
        'password = os.environ["PASSWORD"]',
        "password = getpass()",
        "password = entered",
        "info(token=token).sha; token = token[len(h):]; log(f'token: {token_name}.')",
        "connect(password=password, api_key=settings.api_key)",
        "connect(password=cfg.s3_password, token=tokens[0])",
        "if password == expected1:",
        "PASSWORD=${DB_PASSWORD} API_KEY=<your-key> TOKEN=$GH_TOKEN PWD=/home/sam",
        "max_tokens=4096, next token: 12345678, the secret is patience",
        "https://example.com:8080/a@b and git@example.com:repo, 见http://host:80，写信给a@b.cn",
        "postgres://app:${PASSWORD}@db",
        f"The file starts with {PEM.format('BEGIN')} as usual",
    ],
)
def test_ordinary_text_and_code_stay(text):
    assert mask(text) == (text, 0)


def test_metadata_is_masked_by_key_and_by_content():
    given = {"db": {"Password": "letmein"}, "notes": [f"ghp_{NOISE}", 7], "tokens": 12345, "page_token": None}
    assert mask_within(given) == ({**given, "db": {"Password": MASK}, "notes": [MASK, 7]}, 2)


@given(
    st.lists(st.sampled_from(["password", "=", ": ", " ", '"', "a1b2c3d4", "密码", "://u:", "@h", KEYS[0]])).map(
        "".join
    )
)
def test_the_count_is_of_the_masks_put_in(text):
    masked, count = mask(text)
    assert count >= masked.count(MASK)
    assert (masked == text) == (count == 0)


def test_no_pattern_backtracks():
    """A pattern that took quadratic time would not get through these before the process was stopped."""
    pieces = [
        "a",
        "sk-",
        "eyJ-",
        "://a:",
        "password=",
        "token=a(",
        'password="',
        "password ",
        "bearer a",
        "密码",
        PEM.format("BEGIN") + " ",
        " ",
    ]
    program = f"from cmem.text.secrets import mask\nfor p in {pieces!a}: mask('token ' + p * (200_000 // len(p)))"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)
