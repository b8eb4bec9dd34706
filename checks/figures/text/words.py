"""The words, in English and Chinese, that tell what kind of thing a sentence says."""

import re

from iquery.checks.figures.text.spelled import COUNT


def _any(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{english})(?![a-z])|{chinese}", re.I)


# A movement in time, and a comparison. The group that matches gives the direction.
_NOT_IDIOM = "".join(rf"(?<!{word}[ ])" for word in (
    "make", "makes", "made", "making", "take", "takes", "took", "taking", "add", "adds", "added", "adding", "tied",
    "break", "breaks", "broken", "broke", "signed", "sign", "set", "end", "ends", "ended", "show", "shows", "sum",
    "drill", "come", "comes", "picked", "backed", "held", "rounded",
))  # fmt: skip
DIRECTION = re.compile(
    rf"""
      (?<![a-z-])(?:
        (?P<rise>rose|risen|ris(?:es?|ing)|gr[eo]wn?|grow(?:s|ing|th)|increas(?:e[sd]?|ing)|climb(?:s|ed|ing)?
          |gain(?:s|ed)?|jump(?:s|ed)?|surg(?:e[sd]?)|soar(?:s|ed)|rebounded|widened
          |added(?=[ ][$\d])|{_NOT_IDIOM}up(?![ ]to\b))
      | (?P<fall>fell|fallen|fall(?:s|ing)?|drop(?:s|ped|ping)?|declin(?:e[sd]?|ing)|decreas(?:e[sd]?|ing)
          |slip(?:s|ped)|slid|dip(?:s|ped)?|shr[aiu]nks?|plunged|sank|narrowed
          |lost(?=[ ][$\d])|{_NOT_IDIOM}down)
      | (?P<more>higher|greater|larger|bigger|longer|heavier|taller|more|above|ahead|exceeds?|outsells?)
      | (?P<less>lower|smaller|shorter|lighter|cheaper|less|fewer|below|behind|trails?)
      )(?![a-z-])
    | (?P<rise_zh>增长|增加|上升|上涨|提高|提升|回升|攀升|扩大|[增涨]幅|[增升涨](?=[至到了]|[ ]?\d))
    | (?P<fall_zh>下降|减少|下滑|下跌|降低|回落|缩减|萎缩|缩小|收窄|[降跌]幅|[降跌减](?=[至到了]|[ ]?\d))
    | (?<![最至提\d])(?:
        (?P<more_zh>[高多大长]于|[高多超]出|领先|更[高多大长]|[高多长贵](?=了?[约近]?[ ]?[$¥]?\d|[了得]|[，。；]|$))
      | (?P<less_zh>[低少小短]于|低出|落后|不及|更[低少小短]
          |(?:[低少短]|便宜)(?=了?[约近]?[ ]?[$¥]?\d|[了得]|[，。；]|$))
    )
    """,
    re.X | re.I,
)
GAP = _any(
    r"gaps?|differ(?:s|ed|ences?)?|apart|spread|change[sd]?|swing|margin of|lead|extra|recover\w*|added"
    r"|sav(?:e[sd]|ings?)|vs|versus|delta|yoy|mom|net|premium|short(?:fall)?|separate[sd]?|range",
    "差|变[化动]|[同环]比|增减|[多少高低]",
)
PER = _any(r"per|each|averag\w*|avg|mean|apiece|typical\w*|an? (?:day|week|month|quarter|year)", "均|每|单价")
RATE = _any(
    r"rates?|ratios?|shares?|margins?|percent\w*|pct|proportion\w*|likely|risk\w*|relative", "%|率|占比|比[例重]|份额"
)
WHOLE = _any(r"total\w*|overall|all|whole|entire|everyone|across|combined", "总|全[部体年]|整体|所有|合计")
TOGETHER = _any(
    r"together|combined|both|total\w*|between them|jointly|plus|these|those|they|sum",
    "合计|合占|共|加起来|之和|两[者种个类]",
)
YEARLY = _any(r"annual\w*|yearly|(?:a|per) year", "[一每全]年|年化")
COUNTS = _any(r"count|number of|volume", "[数量](?!据)|人次")
MONEY = _any(r"spend\w*|spent|earn\w*|dollars", "额|收入|营收|利润|消费|业绩")
REST = _any(r"others?|rest|remain\w*|else|excluding|without|non", "其[余他它]|剩[余下]|另外|以外|之外")
FIRST_ROWS = re.compile(
    rf"(?:\b(?P<end>top|first|bottom|last)[ -]|(?P<end_zh>[前后]))(?P<count>\d{{1,3}}(?!\d)|{COUNT})"
    rf"|(?P<best>\b\d{{1,2}}|{COUNT}) (?:\w{{3,}}est|most|best|top|leading)\b",
    re.I,
)
# After these comes what the subject is set against, or set apart from.
AGAINST = _any(
    r"than|vs|versus|against|compared|from|behind|ahead|after|before|above|below|over|under|since|unlike|instead|except"
    r"|excluding|without|besides|outside|beats?|trails?|exceeds?|next|previous|prior|last|rest|others?|else|runner"
    r"|second|only to|times|followed",
    r"(?<![占同环])比(?![例重率])|较|[高低多少大小次]于|相对|超过|不[到及]|除|[上去前][年月期]|其[余他次]|从|由|之后|领先|落后",
)
NEGATION = _any(
    r"not|no|never|neither|nor|\w+n't|if|would|could|might|should|whether|unless|expect\w*",
    "[不没未无]|并非|如果|若|是否|可能|建议|预计",
)
