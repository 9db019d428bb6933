"""Masking keys, tokens and passwords. A secret is known by its maker's prefix or by its label, never by looking random.

Every repeat in these patterns is bounded or possessive, so the time taken is linear in the text.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

MASK = "[secret]"

_ISSUED = "|".join(
    (
        r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}+",  # Anthropic, OpenAI, OpenRouter
        r"sk-(?=[\w-]{0,40}[A-Za-z0-9]{20})[\w-]++",  # and the many services that copy their form
        r"(?:[sr]k_(?:live|test)|whsec)_\w{16,}+",  # Stripe
        r"(?:gh[pousr]|github_pat)_\w{20,}+",
        r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}+",  # GitLab
        r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
        r"(?:LTAI|AKID)[A-Za-z0-9]{16,40}\b",  # Alibaba Cloud, Tencent Cloud
        r"(?:AIza|GOCSPX-|ya29\.)[\w-]{24,}+",  # Google
        r"(?:xox[abeprs]|xapp)-\d[\w-]{14,}+",  # Slack
        r"(?:hf|npm|gsk|r8|shpat|shpss|dop_v1|lin_api|ntn|sbp)_[A-Za-z0-9]{30,}+",
        r"(?:xai|pplx)-[A-Za-z0-9]{40,}+",
        r"(?:pypi-AgE|dckr_pat_|hvs\.|AGE-SECRET-KEY-)[\w-]{24,}+",
        r"SG\.[\w-]{20,24}\.[\w-]{39,}+",  # SendGrid
        r"(?:bot)?\d{8,10}:AA[\w-]{32,}+",  # Telegram
        r"eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,}+\.[\w-]*+",  # a JSON Web Token
    )
)
_WEBHOOK = r"hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|/open-apis/bot/v2/hook/|/webhook/send\?key="
_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])(?<!old)pwd|(?<=_)pass|密码|密碼|口令"
_CREDENTIAL = (
    r"(?:api|access|secret|private|account|app|auth|master|signing|encryption)[ _-]?key|secret|token"
    r"|密钥|密鑰|秘钥|金鑰|令牌"
)
_LINK = (
    r"""["'`*\\]{0,3}[ \t]{0,8}(?P<sign>:=|=>|[:=：＝](?![=:]))[ \t]{0,8}"""
    r"|(?: (?:for|of|to|on)(?: [\w.@'-]{1,30}){1,3}?)? (?:is|was|to)(?: now| still)?:? "
    r"| ?[就还還也现現在已经經]{0,3}(?:是|为|為|[改换換设設重][置定]?[成为為])了?[:： ]{0,2}"
    r"|['’]s |(?<=[码碼令钥鑰牌]) ?| (?=[\"'`])"
)
_VALUE = (
    r"""(?:\*\* ?)?(?:\\?(?P<quote>["'`“‘「])(?P<quoted>[^\s"'`”’」\\][^\n"'`”’」]{0,500}?)\\?["'`”’」]"""
    r"""|(?P<bare>(?:(?!&\w{1,30}=|[,;]\w{1,30}=|["'`\\])[!-~]){3,4000}+))"""
)

_LONGEST_LABEL = 24
_IS_LABEL = re.compile(f"(?:{_PASSWORD}|{_CREDENTIAL}|authorization)$", re.IGNORECASE)
_LONG_WORD = re.compile(r"[A-Za-z0-9_-]{20}")
_WORDS = re.compile(r"[A-Za-z]+(?:[_'-][A-Za-z]+)*|\d{1,3}-[a-z-]+")
_PLACEHOLDER = re.compile(
    r"\[secret\].*|\$[A-Z_]+|\$?[{(<\[].*[})>\]]|\$?\{\{.*|<[a-z]+|%\(?\w*\)?s|[*x.•…_-]+|your[ _-].*", re.IGNORECASE
)
_CODE = re.compile(
    r"\(?[A-Za-z_][\w.]*+(?:[(\[](?:[^)\]]*|.*[)\]])|\))(?:\.[\w.(]*+)?"  # a call, a subscript or a last argument
    r"|(?:self|this|args|process|os)\.[\w.]+|(?:[a-z_]\w*+\.)++\w{0,30}(?:pass|pwd?|key|secret|token)[a-z_]*"
    r"|(?:[a-z_]{0,30}_)?pass(?:word|wd)|\$[a-z_]+|[~.]?/[\w/.-]+"
    r"|none|null|nil|true|false|undefined|str|string|text|bytes|any|await|new|required|optional",
    re.IGNORECASE,
)
# What is said about a password, in the place where the password itself could stand.
_DESCRIPTION = re.compile(
    r"[a-z-]{2,}(?:ed|ing|[ai]ble|less|ly|ive|ous|ful)|(?:some|any|no|every|else)(?:thing|where|one)"
    r"|(?:in|un)?(?:correct|valid|secure|safe|known|set|necessary|clear)"
    r"|wrong|right|fine|okay|good|great|weak|strong|weaker|stronger|long|short|longer|shorter|simple|complex|easy|hard"
    r"|empty|blank|same|similar|different|unique|random|private|public|secret|temporary|mandatory|important|case-\w+"
    r"|lost|gone|stolen|forgotten|hidden|broken|shown|given|written|taken|sent|reset|kept|stuck|done|ready|stale|fake"
    r"|here|there|above|below|inside|that|this|these|what|which|where|mine|yours|ours|theirs|hers|still|also|just|too"
    r"|again|enough|better|worse|awful|today|yesterday|tomorrow|plaintext|numeric|alphanumeric|(?:low|upp)ercase",
    re.IGNORECASE,
)
_WAS_CHANGED = re.compile(r"\b(?:chang|set|reset|updat|switch)\w{0,3} (?:[\w'-]{1,20} ){0,3}$", re.IGNORECASE)
_PHRASE_END = re.compile(r" (?:and|but|so|if|now|please|btw)\b|[)?]| ?[^\x00-\x7f]", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[ \t]{0,8}(?:[\r\n,;.，。；]|$)")


class _Rule(NamedTuple):
    """`find` gives the span of a match's secret, if it has one. Without a hint in the text, the rule is not tried."""

    hints: tuple[str, ...]
    pattern: re.Pattern[str]
    find: Callable[[re.Match[str]], tuple[int, int] | None]


def mask(text: str) -> tuple[str, int]:
    """The text with `MASK` in place of each secret, and how many there were. Masking twice changes nothing."""
    lowered, total = text.lower(), 0
    for rule in _RULES:
        for hint in rule.hints:
            if hint in lowered:
                text, count = _apply(rule, text)
                total += count
                break
    if _LONG_WORD.search(text):
        text, count = _ISSUED_KEY.subn(MASK, text)
        total += count
    return text, total


def mask_within(value: Any, label: str = "") -> tuple[Any, int]:
    """Mask every string in a JSON value, and any value whose key calls it a secret."""
    if isinstance(value, dict):
        entries = [(mask(key), mask_within(inner, key)) for key, inner in value.items()]
        return {key: inner for (key, _), (inner, _) in entries}, sum(key[1] + inner[1] for key, inner in entries)
    if isinstance(value, list):
        items = [mask_within(inner, label) for inner in value]
        return [inner for inner, _ in items], sum(count for _, count in items)
    if type(value) in (str, int) and len(str(value)) > 3 and value != MASK and _IS_LABEL.search(label):
        return MASK, 1
    return mask(value) if isinstance(value, str) else (value, 0)


def _apply(rule: _Rule, text: str) -> tuple[str, int]:
    kept, end, at = [], 0, 0
    while found := rule.pattern.search(text, at):
        if span := rule.find(found):
            kept.append(text[end : span[0]])
            end = span[1]
        # What was no secret may end in the next label, as in `token=log_in(password="…")`.
        at = found.end() if span else max(found.start() + 1, found.end() - _LONGEST_LABEL)
    return MASK.join([*kept, text[end:]]), len(kept)


def _marked(found: re.Match[str]) -> tuple[int, int] | None:
    return None if _PLACEHOLDER.fullmatch(found["secret"]) else found.span("secret")


def _labelled(found: re.Match[str]) -> tuple[int, int] | None:
    """What follows a label is a secret unless it is code, a placeholder, or the rest of a sentence."""
    group = "quoted" if found["quote"] else "bare"
    value = found[group] if found["quote"] else found[group].rstrip(".,;:?)}")
    if _PLACEHOLDER.fullmatch(found[group].rstrip(".,;")) or _PLACEHOLDER.fullmatch(value) or len(value) < 4:
        return None
    if not found["quote"] and _CODE.fullmatch(value):
        return None
    secret = _is_password(found, value) if found["password"] else _is_credential(value)
    return (found.start(group), found.start(group) + len(value)) if secret else None


def _is_password(found: re.Match[str], value: str) -> bool:
    if found["quote"] or not _WORDS.fullmatch(value.rstrip("!")):
        return True
    # A plain word counts only where it is set as the value: not in "the password is wrong" or `password = entered`.
    if found["link"] == "=":
        return True
    text, end = found.string, found.start("bare") + len(value)
    if found["sign"] in (":", "：") or not found["link"].isascii():
        return bool(_CLAUSE_END.match(text, end)) or not (text[end].isascii() or _DESCRIPTION.fullmatch(value))
    if found["sign"] or _DESCRIPTION.fullmatch(value.rstrip("!")):
        return False
    # "I changed my password to swordfish", but not "I need a password to continue".
    if found["link"].endswith(" to ") and not _WAS_CHANGED.search(text, max(found.start() - 80, 0), found.start()):
        return False
    return bool(_CLAUSE_END.match(text, end) or _PHRASE_END.match(text, end))


def _is_credential(value: str) -> bool:
    """The words "token" and "secret" have other meanings, so the value must look machine-made."""
    return len(value) >= 8 and value.isascii() and " " not in value and not (value.isdigit() or _WORDS.fullmatch(value))


def _rule(hints: str, pattern: str, find: Callable[[re.Match[str]], tuple[int, int] | None] = _marked) -> _Rule:
    # ASCII, so that a Chinese character beside a secret is a word boundary.
    return _Rule(tuple(hints.split()), re.compile(pattern, re.ASCII | re.IGNORECASE), find)


_ISSUED_KEY = re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=\\n))(?:{_ISSUED})", re.ASCII)
_RULES = (
    _rule(
        "-----begin",
        r"(?P<secret>-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----)[\x00-\x7f]){8,}+-----END [A-Z ]{1,40}-----"
        r"|(?:(?:\s|\\[rn]){0,20}+(?:[\w-]{1,20}: [!-~]{1,80}+|[A-Z0-9+/=]{16,}+))++))",
    ),
    _rule("://", r"://[\w.%+~@-]{0,128}+:(?!\d{1,5}[,?#;])(?P<secret>(?:(?![/\"'<>])[!-~]){1,256})@(?=[\w\[])"),
    _rule("hook", rf"(?:{_WEBHOOK})(?P<secret>[\w/-]{{20,}}+)"),
    _rule("bearer", r"\bbearer (?=[a-z_.-]{0,60}\d)(?P<secret>[\w.~+/=-]{16,}+(?<!\.)|[\w~+/=-]{16,}+)"),
    _rule("authorization", r"authorization[\"']?: ?[\"']?(?:basic|token|bearer) (?P<secret>[\w.~+/=-]{8,}+)"),
    _rule("--pass", r"--password (?![-\"'])(?=[a-z]{0,60}[0-9_@#!])(?P<secret>[!-~]{4,256}+)"),
    _rule(
        "pass pwd key secret token 密 口令 令牌 秘钥 金鑰",
        rf"(?:(?P<password>{_PASSWORD})|{_CREDENTIAL})(?P<link>{_LINK}){_VALUE}",
        _labelled,
    ),
)
