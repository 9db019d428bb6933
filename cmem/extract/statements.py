"""Statements worth keeping, recognised by their meaning and kept in the speaker's words.

No list of patterns carries ordinary speech, so this reads every sentence that the rules left. A fact is shown
without its message, so it must also make sense alone.
"""

import re
from collections.abc import Iterator, Sequence

from cmem.extract.assertion import prose, why_not_asserted
from cmem.extract.observation import observe
from cmem.records import Fact, FactKind, Message
from cmem.text.dates import find_dates, has_time_word
from cmem.text.folding import folded
from cmem.text.language import HAN, word_count
from cmem.text.meaning import Meaning, Sentence
from cmem.text.passages import Span

# A change is let in more readily: missing one leaves an old value standing.
_LEAST_WORTH, _LEAST_WORTH_OF_A_CHANGE = 0.9, 0.7
_FEWEST_WORDS = 3
_LONGEST_JOTTING = 20
# Below any rule's: that the sentence matters is inferred, even though its words are the speaker's own.
_CONFIDENCE = 0.7
_KINDS: dict[str, FactKind] = {
    "preference": "preference",
    "fact": "fact",
    "event": "fact",
    "task": "task",
    "project": "project",
}

# A list item, a heading, a notice, a line of a transcript whose "I" may be anyone, or a note meant for someone else.
_NOT_SPEECH = re.compile(
    rf"\s*(?:[-*•#【\[]|\d+[.、)]\s?\D|(?:[{HAN}]{{1,6}}|[A-Z][A-Za-z]+) ?[:：]"
    r"|(?:[小老阿].|.[哥姐总叔姨]|[爸妈哥姐]{1,2})[，、])"
)
# Chinese names have no capitals. Two or three characters before a comma are one, unless they are grammar or a reaction.
_CALLS_SOMEONE = re.compile(
    rf"(?:(?![了的啦吧啊呀呢嘛哦噢嗯哈唉哎呃额我你这那不没别好对是行有也还又再就都很太真挺说问记算谢烦累])[{HAN}]){{2,3}}[，,]"
)
_CONNECTIVE = re.compile(
    "另外|其实|然后|所以|而且|顺便|总之|反正|结果|最[后近终]|目前|现在|以后|更[正新]|补充|纠正|提醒|注意|抱歉|消息|等等"
)
_PASSING = re.compile(
    # Where someone is for the moment.
    r"\b(?:i'm|i am|we're|we are) (?:on (?:my|our|the) way|(?:almost|nearly) there|running late)\b"
    r"|我们?(?:已经?|刚刚?|马上|快)(?:到(?![期账货手了])|抵达|(?:从[^，。]{1,12})?出发)|我们?(?:已经?|还)?在路上"
    # Sympathy and thanks.
    r"|\b(?:sorry|glad|sad|happy) to hear\b|\bsorry (?:about|for) your?\b|\bcongrat"
    r"|节哀|恭喜|(?:感谢|谢谢)[你您]?的?(?:邀请|关心)"
    # Arrangements with the reader, who is then no assistant.
    r"|[等接找陪见约][你您]|[你您]们|(?:地方|门口|到时候?|[点午晚天])见[\W吧]|我请客"
    # What a picture shows.
    r"|^[^我]*(?:背景[是为]|(?:画面|照片|图片)[中里]|屏幕上?显示|合影|特写)"
    r"|^(?:a |an )?(?:photo|picture|screenshot) (?:of|shows)\b"
)
_PERSONAL = re.compile(
    r"[我咱俺了过要得想会能不没别都就也还又才再很太挺是有每改换]"
    r"|喜欢|习惯|现在|\d|[一二两三四五六七八九十][^角些]"
)
_OPENS_WITH_SPEAKER = re.compile(r"(?:[^,，]{1,20}[,，] ?|and |but |so |also )?(?:(?:i|my|we|our)\b|[^,，]{0,4}我)")
_LEANS_ON_CONTEXT = re.compile(
    r"\b(?:it|that|these|those|them|they|there|her|him|his|she|he|you|your|one)\b|\bthis (?!week|month|year|morning)"
    r"|\bi(?:'ll|'d| will| want| think| tried|'ve (?:also )?(?:tried|heard|checked)|'m (?:trying|having))\b"
    r"|[这那它他她你您]|我们|觉得|感觉|想|可以|应该|可能"
)
_PARTICULAR = re.compile(r"\d|(?<=[a-z] )[A-Z][a-z]|[《“\"]")


def statements(message: Message, sentences: Sequence[Sentence], slotted: Sequence[Fact]) -> Iterator[Fact]:
    """The facts in a person's message, beyond the `slotted` ones that rules found in it."""
    if message.role != "user":
        return
    worthwhile = [sentence for sentence in sentences if _is_worthwhile(sentence.meaning)]
    own_prose = prose(message.content) if worthwhile else ""
    for sentence in worthwhile:
        quote = message.content[slice(*sentence.span)]
        is_read = any(fact.citations[0].quote in quote for fact in slotted)
        is_own = own_prose[slice(*sentence.span)] == quote and _is_whole_speech(message.content, sentence.span)
        if is_own and not is_read and is_lasting(quote, message) and _stands_alone(quote, message):
            head = _likeliest_kind(sentence.meaning)
            confidence = round(_CONFIDENCE * sentence.meaning.worth, 2)
            yield observe(
                message, quote, kind=_KINDS[head], confidence=confidence, extractor="local", rule=f"meaning.{head}"
            )


def is_lasting(quote: str, message: Message) -> bool:
    """It is asserted, and is no note to another person, passing remark or caption."""
    plain = folded(quote)
    if why_not_asserted(quote) or _PASSING.search(plain) or plain.count("(") > plain.count(")"):
        return False
    return not (_calls_someone(folded(message.content)) or _is_caption(plain))


def _calls_someone(plain: str) -> bool:
    opening = _CALLS_SOMEONE.match(plain)
    return bool(opening and not _CONNECTIVE.search(opening[0]) and not has_time_word(opening[0]))


def _is_caption(plain: str) -> bool:
    """Chinese drops its "I" freely, but speech keeps some mood, time or number. A label under a picture has none."""
    is_written_chinese = "，" in plain and (plain.endswith("。") or len(plain) > _LONGEST_JOTTING)
    return is_written_chinese and not (_PERSONAL.search(plain) or has_time_word(plain))


def _is_worthwhile(meaning: Meaning) -> bool:
    return meaning.worth >= (_LEAST_WORTH_OF_A_CHANGE if meaning.change > 0.7 else _LEAST_WORTH)


def _is_whole_speech(text: str, span: Span) -> bool:
    """Not a piece of a longer sentence, the lead-in to something pasted, or a line that someone else wrote."""
    start, end = span
    line = text.rfind("\n", 0, start) + 1
    is_piece = text[max(start - 2, 0) : start].strip().endswith((",", "，", "、")) or text[end - 1] in ",，、:："
    return not (is_piece or _NOT_SPEECH.match(text, line) or _NOT_SPEECH.match(text))


def _stands_alone(quote: str, message: Message) -> bool:
    """What is most of a message to the assistant was meant to.

    One sentence among many, or in the give and take between people, must name its speaker and some particular.
    """
    if word_count(quote) < _FEWEST_WORDS:
        return False
    if len(quote) * 2 > len(message.content) and "\n" not in message.content and message.by_owner:
        return True
    plain = folded(quote)
    is_particular = _PARTICULAR.search(quote) or find_dates(quote, message.time)
    return bool(is_particular and _OPENS_WITH_SPEAKER.match(plain) and not _LEANS_ON_CONTEXT.search(plain))


def _likeliest_kind(meaning: Meaning) -> str:
    return max(_KINDS, key=lambda head: getattr(meaning, head))
