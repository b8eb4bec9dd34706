"""In a chart's text a dollar sign is money, unless it clearly sets off maths: `$5 and $10`, but `$R^2$`."""

import re
from typing import Any

_DOLLAR = re.compile(r"(?<!\\)\$")
# Pandoc's rule (no space inside either sign, no digit after the last), around a lone letter or a piece of TeX.
_MATHS = re.compile(r"(?<!\\)\$(?:[A-Za-z]|(?=[^$]*[\\^_])(?![\s)])(?:\\\$|[^$])+(?<![\s(_]))\$(?!\d)")


def keep_dollars(text_module: Any) -> None:
    """Takes `matplotlib.text`. Its setting `text.parse_math` won't do: the labels of a log scale are maths."""
    parses_maths = text_module.Text.get_parse_math

    def get_parse_math(text: Any) -> bool:
        return bool(parses_maths(text)) and not _DOLLAR.search(_MATHS.sub("", text.get_text()))

    text_module.Text.get_parse_math = get_parse_math
