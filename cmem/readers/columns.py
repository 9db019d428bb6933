"""What the columns of a table, or the keys of a row, are taken to mean."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from cmem.errors import InputError

# For each meaning, its usual names as `plain` gives them, the surest first.
_NAMES = {
    "user": "user userid uid customerid accountid memberid clientid ownerid openid username "
    "用户id 用戶id 用户编号 客户id 客戶id 客户编号 会员id 用户 用戶 用户名 用戶名 账号",
    "session": "session sessionid conversationid conversation convid threadid thread chatid dialogid dialogueid "
    "会话id 會話id 会话编号 对话id 對話id 对话编号 会话 會話",
    "id": "id messageid msgid uuid 消息id 訊息id 消息编号",
    "role": "role sendertype senderrole authorrole speakerrole 角色 身份",
    "speaker": "sender author speaker from 发送人 发送者 发送方 发言人 说话人 發送人 發送者 發言人",
    "name": "name sendername authorname speakername nickname 姓名 昵称 暱稱",
    "content": "content text message body msg utterance value messagetext messagecontent parts "
    "内容 內容 消息内容 訊息內容 聊天内容 对话内容 消息 訊息 文本 正文",
    "question": "question query prompt usermessage userinput human 问题 問題 提问 提問 用户问题 用户输入",
    "answer": "answer response reply completion assistant assistantmessage botresponse bot "
    "回答 回复 回覆 答案 答复 机器人回复",
    "time": "time createdat timestamp datetime createtime createdtime created sentat sendtime ts "
    "时间 時間 发送时间 發送時間 创建时间 消息时间 时间戳",
    "date": "date 日期",
    "metadata": "metadata 元数据",
    "by_owner": "byowner",
}
MEANINGS = tuple(_NAMES)
_USUAL = {name: (meaning, rank) for meaning, names in _NAMES.items() for rank, name in enumerate(names.split())}
_ABOUT_A_USER = re.compile(
    "user|uid$|usr|cust|account|member|client|owner|tenant|visitor|person|patient|student|email|phone"
    "|login|handle$|screenname|subscriber|employee|buyer|guest|caller|player|learner|contact|deviceid"
    "|用户|用戶|客户|客戶|顾客|会员|會員|账号|帳號|访客|学号|工号|手机|邮箱|员工|学员|买家|患者|微信号"
)
_NO_IDENTITY = re.compile(
    "(?:agent|rating|feedback|score|type|tokens|(?<!ac)count|version|language|locale|persona|^uuid)$"
)
_ABOUT_A_TIME = re.compile("time$|stamp$|date|edat$|时间|時間|日期")
_NOT_A_LETTER = re.compile(r"[\W_]+")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column's name without its case, width, spaces and punctuation."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", name).casefold())


def guess(names: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """The column for each meaning that has one. What the user has `chosen` overrules the usual names."""
    wanted = {plain(name): meaning for meaning, name in chosen.items() if name}
    ranked = []
    for name in names:
        if meaning := wanted.get(plain(name)):
            ranked.append((-1, meaning, name))
        elif (usual := _USUAL.get(plain(name))) and usual[0] not in chosen:
            ranked.append((usual[1], usual[0], name))
    columns: dict[str, str] = {}
    for _, meaning, name in sorted(ranked):
        columns.setdefault(meaning, name)
    # Beside an answer with no question, `user` is what the user said.
    said = next((name for _, meaning, name in ranked if meaning == "user" and plain(name) in ("user", "用户")), None)
    if said and "answer" in columns and not columns.keys() & {"question", "content"} and "user" not in chosen:
        return guess([name for _, _, name in ranked], {**chosen, "question": said})
    return columns


def holds_messages(columns: Mapping[str, str], chosen: Mapping[str, str]) -> bool:
    spoken = "role" in columns or "speaker" in columns or bool(chosen.get("name"))
    return (spoken and "content" in columns) or ("question" in columns and "answer" in columns)


def check(names: Iterable[str], columns: Mapping[str, str], *, user_known: bool) -> None:
    """Refuse a guess that could merge people's memories, or that two columns have an equal claim to."""
    taken = {plain(name): meaning for meaning, name in columns.items()}
    for name in names:
        if name in columns.values():
            continue
        if meaning := taken.get(plain(name)):
            raise InputError(
                f'two of its columns are called "{name.strip()}". Rename the one that is not the {meaning}'
            )
        if not user_known and "user" not in columns and _may_name_a_user(plain(name)):
            raise InputError(
                f'its column "{name}" may tell users apart. If so, say --column "user={name}"; '
                "if it is all one person's, say whose with --user"
            )


def _may_name_a_user(name: str) -> bool:
    return bool(_ABOUT_A_USER.search(name)) and not _NO_IDENTITY.search(name)


def nested_users(row: Mapping[str, Any]) -> dict[str, Any]:
    """Users named one level down, as columns: requests to Anthropic have theirs in `metadata.user_id`."""
    objects = ((outer, fields) for outer, fields in row.items() if isinstance(fields, dict))
    return {f"{outer}.{name}": fields[name] for outer, fields in objects if (name := guess(fields, {}).get("user"))}


def unread_time(names: Iterable[str], columns: Mapping[str, str]) -> str | None:
    """A column that seems to hold the time, where none was taken for it."""
    if "time" in columns or "date" in columns:
        return None
    return next((name for name in names if _ABOUT_A_TIME.search(plain(name))), None)


def inherited(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a wrapper that say whose, or which conversation's, the records in it are."""
    columns = guess(fields, {})
    return {name: fields[name] for meaning in ("user", "session") if (name := columns.get(meaning))}
