"""Wording that marks a sentence's part in a conversation. Patterns read folded text.

They stand beside the encoder's heads, and alone where there are none.
"""

import re

DECISION = re.compile(
    r"\b(?:let's (?:go|use|do|stick|keep|take|make|book|say)|go(?:ing)? (?:with|for the)|stick(?:ing)? (?:with|to)"
    r"|(?:we|i)'ll (?:use|take|keep|stay|deploy|run)|decided?|decision is|settled|agreed|chosen?|opted|it is then)\b"
    r"|决定|确定[用了]|敲定|定了|定[在为下]|说定|就[用选按定买要这]|采用|选了|选定|结论|最终|同意|还是[用选]"
)
CHANGE = re.compile(
    r"\b(?:actually|instead|after all|on second thoughts?|scra(?:tch|p)|never mind|correction|make (?:it|that)"
    r"|no longer|any ?more|(?:chang|switch|mov)(?:e|ed|ing)? (?:\w+ ){0,3}to|postponed|pushed|cancell?ed|called off)\b"
    r"|其实|算了|不对|改[成为到用在]|换[成到用]|推迟|提前到|延[期到]|[降涨调挪]到|取消|不再|不[用要去做][^，。]{0,12}了"
)
DONE = re.compile(r"\b(?:is|are|'s|all) (?:done|finished|sent|paid)\b|搞定了|完成了|[做写交办弄][完好]了|已经?[交发付]")
TODO = re.compile(
    r"\b(?:(?:i|we)(?: still| also)? (?:need to|have to|must|plan to)|remind me|to-?do|don't (?:let me )?forget"
    r"|deadline|is due|next step|action item)\b"
    r"|待办|提醒我|别忘|记得|截止|下一步|打算|(?:[天周月晚前还我]|周.|星期.)(?:要|得|需要)(?![是不到求])"
)
ATTITUDE = re.compile(
    r"\b(?:i|we)(?: really| do| don't| do not| much|'d)? "
    r"(?:love|like(?! to)|hate|prefer|dislike|enjoy|rather|can't stand)\b"
    r"|\b(?:worried|nervous|excited|frustrated|annoyed|disappointed|happy with|not a fan|keen on)\b"
    r"|喜欢|讨厌|受不了|担心|满意|失望|偏好|倾向|宁[愿可]|反感|焦虑"
)
ACCEPTANCE = re.compile(
    r"\b(?:sounds (?:good|great|right|like a plan)|that works|works for me"
    r"|(?:do|go with|take|use|book) (?:that|it|this)"
    r"(?: one| plan| then)?(?! \w)|go ahead|(?:first|second|third|last) (?:one|option))\b|^(?:deal|agreed)\W*$"
    r"|就这[么样个]|就它|[按照][你这那]|听你的|第[一二三][个种套]|^(?:同意|成交|没问题)\W*$"
)
PROPOSAL = re.compile(
    r"\b(?:recommend|suggest|propose|i'd|how about|best|should|in total|comes to)\b"
    r"|建议|推荐|不如|最好|可以|一共|总共|合计"
)
REFUSAL = re.compile(r"\b(?:no|not|never|nah)\b|n't|不(?!错)|别|算了")
GREETING = re.compile(
    r"(?:hi|hey|hello|good (?:morning|evening|night)|thanks?|ok(?:ay)?|great|cool|bye|haha+"
    r"|你好|您好|在吗|谢谢|好的|哈哈)"
    r"(?:\W+\w+){0,4}\W*$(?<![\u4e00-\u9fff]{5})"
)
ORDINALS = (re.compile(r"\bfirst\b|第一"), re.compile(r"\bsecond\b|第二"), re.compile(r"\bthird\b|第三"))

# What comes before the pivot of a sentence is what the sentence is about: "the budget | is now 3,000".
PIVOT = re.compile(
    r"\b(?:is|are|was|has|have|will|should|to|use|go(?:ing)? (?:with|for)|stick|take|do|make (?:it|that))\b"
    r"|(?<!let)'s |[改换][成为到用在]|[降涨调挪]到|推迟|提前|延[期到]|取消|不[再用要去做]"
    r"|定[在为]|搞定|完成|已经|[做写交办弄][完好]|是|用(?!户)|选"
)
LEAD_IN = re.compile(
    r"\b(?:actually|wait|sorry|oh|hmm+|ok(?:ay)?|fine|well|let's|let|on second thoughts?|scratch|scrap|never mind"
    r"|correction|now|please|decided?|chang\w+|switch\w*|mov\w+|push\w*|back|think|mind)\b"
    r"|其实|算了|不对|等等|还是|决定|最终|最后|现在|想了想|好的?|那么"
)
