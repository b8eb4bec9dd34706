"""Asking a person how to read a file."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from iquery.app.terminal.choices import LEAVING
from iquery.app.terminal.keyboard import Keyboard, has_terminal
from iquery.app.terminal.protocol import ChatAgent
from iquery.app.terminal.text import console, line
from iquery.data.files import AmbiguousFile, FileQuestion, FileReading
from iquery.data.files.choices import SUFFIX, as_toml
from iquery.errors import UsageError
from iquery.text import language_of

T = TypeVar("T")

_PROMPT = {"en": "Your choice: ", "zh": "请选择："}
_TO_KEEP = {
    "en": "So as not to be asked again, put {choice} in {path}",
    "zh": "若不想再被询问，请把 {choice} 写入 {path}",
}


def asking_about_files(agent: ChatAgent, action: Callable[[], T], said: str = "") -> T:
    """Run the action, and again after each ambiguity that the user settles. What they `said` sets the language."""
    asked: list[FileQuestion] = []
    while True:
        try:
            return action()
        except AmbiguousFile as error:
            question = error.question
            if not has_terminal() or question in asked or not (reading := _ask(agent, question, said)):
                raise UsageError(str(error)) if has_terminal() else error from None
        asked.append(question)
        agent.choose(question.file, **reading.choices)


def choose_typed(agent: ChatAgent, typed: str) -> None:
    """`sales.csv header_row = 3`: a file's name, then one line as its file of choices would have it."""
    for end in (index for index, character in enumerate(typed) if character == " "):
        try:
            choices = tomllib.loads(typed[end:])
        except tomllib.TOMLDecodeError:
            continue
        return agent.choose(typed[:end].strip("\"' "), **choices)
    raise UsageError('Write a file and a choice, as in: /choose sales.csv columns.bin.type = "text"')


def _ask(agent: ChatAgent, question: FileQuestion, said: str) -> FileReading | None:
    screen, keyboard = console(), Keyboard(agent.settings.home / "history")
    language = language_of(said or question.column)
    readings = {str(number): reading for number, reading in enumerate(question.readings, 1)}
    screen.print(line(question.text[language], "bold"), soft_wrap=True)
    for number, reading in readings.items():
        screen.print(line(f"  {number}. {reading.label[language]}", "cyan"))
    try:
        while (typed := keyboard.text(_PROMPT[language])) not in readings:
            if typed.lower() in LEAVING:
                return None
    except (EOFError, KeyboardInterrupt):
        return None
    advice = _TO_KEEP[language].format(choice=as_toml(readings[typed].choices), path=Path(question.file).name + SUFFIX)
    screen.print(line(advice, "dim"), soft_wrap=True)
    return readings[typed]
