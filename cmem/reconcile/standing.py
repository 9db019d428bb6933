"""Whether a sentence that no rule has read describes its speaker, and will go on doing so.

The profile goes with every query, so doubt counts against a sentence. Recall still finds what is left out.
"""

from cmem.text.folding import folded
from cmem.text.language import word_count
from cmem.text.patterns import compiled

_PEOPLE = (
    r"(?:step|grand|house|room|flat|team|class|boy|girl)?-?(?:(?:m[ou]m|mother|dad|father|parent|son|daughter|kid"
    r"|friend|mate|sister|brother|sibling|husband|partner|spouse|fianc[eé]e?|aunt|uncle|cousin|niece|nephew|twin|in-law"
    r"|colleague|co-?worker|manager|neighbou?r|client|teacher|student|landlord|doctor|toddler)s?"
    r"|wife|child(?:ren)?|baby|buddy|boss|ex|granny|grand[mp]a)"
)
_OF_A_PERSON = (
    r"(?:(?:really|also|only|just|still|always|never|absolutely) )?"
    r"(?:(?:hate|love|like|dislike|prefer|enjoy|eat|drink|live|avoid|want)s|can(?:'t|not) (?:stand|eat|drink|have)"
    r"|(?:doesn't|does not|won't) (?:like|eat|drink)|works (?:at|as|in)|has (?:an? \w+ )?(?:allerg|diabet)\w+"
    r"|is (?:\w+ ){0,2}(?:allergic|intolerant|vegan|vegetarian|diabetic|pregnant|co?eliac))\b"
)
_SPEAKER = r"\b(?:i|me|we|us|my|our)\b|我|咱|俺|本人"
_NOT_THE_SPEAKER = r"(?:(?!(?:i|we|who|that|which)\b)[\w'-]+ )"
_PEOPLE_IN_CHINESE = (
    r"[大二三小表堂男女老]?(?:[爸妈爹哥姐弟妹爷叔姨舅姑侄嫂娃父]|奶奶|姥|母亲|外[公婆甥]|儿子|女儿|闺女|孩子|宝宝"
    r"|孙[子女]|老[婆公伴板师]|媳妇|妻子|丈[夫母]|太太|先生|爱人|对象|婆婆|公公|岳[父母]|同[事学]|[朋室舍]友"
    r"|闺蜜|领导|邻居|客户|房东)"
)
_SOMEONE_ELSE = (
    rf"\b(?:he|she|they|his|her|their)\b|(?:^|\b(?:my|our|the|a) ){_NOT_THE_SPEAKER}{{0,2}}{_PEOPLE}\b(?! and i\b)"
    rf"|(?:^|\b(?:my|our) ){_NOT_THE_SPEAKER}{{1,3}}{_OF_A_PERSON}|\b(?:my|our) (?:dog|cat|puppy|kitten)s?\b"
    rf"|(?:(?:我们?|咱|俺)家?的?|^|(?<=[，,])){_PEOPLE_IN_CHINESE}(?!.?[和跟]我)|我们?[家的]的?[猫狗]|(?<![其吉])[他她]"
    r"|^(?:[小老阿][王李张刘陈杨赵周吴徐孙马朱胡郭何林罗郑]|[王李张刘陈杨赵吴徐孙朱郭郑])"
)
# These only pass on what follows them.
_HEARSAY = r"\bi (?:think|know|heard?|guess|believe|remember)\b|我(?:觉得|记得|听说|知道|发现)"
_PASSING = (
    r"\b(?:(?<!from )(?<!as of )today|tonight|yesterday|tomorrow|right now|at the moment"
    r"|this (?:morning|afternoon|evening|week(?:end)?|time)"
    r"|last (?:night|week(?:end)?)|the other day|(?:i|we)(?:'ve| have)? (?:just \w+ed|tried))\b"
    r"|\b(?:i'?m|i am|we're|we are) (?:(?:so|really|just|a bit|super|also|still|currently) )*(?:feeling|trying|looking"
    r"|hoping|planning|thinking|going|wondering|glad|happy|excited|stoked|thrilled|sorry|tired|hungry|worried|stressed)\b"
    r"|(?<!从)今[天晚早]|昨[天晚]|明[天早晚]|前天|刚才|刚刚|这会儿?|正在|这次|这两天"
)
# What these point at is in the conversation, and will not be beside them in a profile.
_POINTING = (
    r"^(?:(?:and|but|so|yeah|yes|yep|oh|wow|well)[,!]? )*(?:it|that|this|these|those|here)\b"
    r"|\b(?:love|like|hate|enjoy)d? (?:that|this|these|those|your|how you)\b|^[这那][个样些种]|^它"
)
_FRAGMENT = r"^(?:and|or)\b|[:：]$"
_MOST_WORDS = 30
_LIMIT = (
    r"allerg|intoleran|\bdiet|vegan|vegetarian|halal|kosher|co?eliac|diabet|pregnan|wheelchair|medication"
    r"|can(?:'t|not) (?:eat|drink)|过敏|不耐受|忌口|[吃纯]素|素食|清真|不能[吃喝碰]|糖尿病|怀孕|轮椅"
)
_ONSET = (
    r"diagnos|\b(?:found out|turns out|became|become|developed|since|(?:went|gone|turned|am|i'm) (?:\w+ )?(?:vegan"
    r"|vegetarian|allergic|pregnant|diabetic|intolerant))\b|确诊|查出|开始|怀孕"
)


def is_of_someone_else(sentence: str) -> bool:
    """Whether the first person that it mentions is not the speaker. "My sister" is not; "my knee" is."""
    plain = compiled(_HEARSAY).sub("", folded(sentence)).strip()
    other, speaker = (compiled(pattern).search(plain) for pattern in (_SOMEONE_ELSE, _SPEAKER))
    return bool(other and not (speaker and speaker.start() < other.start()))


def is_passing(sentence: str) -> bool:
    """Whether it speaks of the moment, needs its conversation to make sense, or is too long to be one point."""
    return word_count(sentence) > _MOST_WORDS or any(_has(each, sentence) for each in (_PASSING, _POINTING, _FRAGMENT))


def speaks_of_self(sentence: str) -> bool:
    return _has(_SPEAKER, sentence)


def names_a_limit(text: str) -> bool:
    """Whether it names something that advice must respect, such as an allergy or a diet."""
    return _has(_LIMIT, text)


def starts_a_limit(sentence: str) -> bool:
    """A diagnosis is an event that lasts. A vegan dinner is not."""
    return names_a_limit(sentence) and _has(_ONSET, sentence)


def _has(pattern: str, text: str) -> bool:
    return bool(compiled(pattern).search(folded(text)))
