"""The command in a real pseudo-terminal."""

import os
import re
from contextlib import contextmanager

import pexpect

from support.cli import IQUERY, iquery
from support.endpoint import call, say, sql
from support.shop import COUNT, counted


@contextmanager
def terminal(*args):
    env = {**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    child = pexpect.spawn(IQUERY, list(map(str, args)), env=env, encoding="utf-8", timeout=120, dimensions=(50, 140))

    def answer(prompt, keys):
        child.expect_exact(prompt)
        child.send(f"{keys}\r")

    try:
        yield child, answer
    finally:
        child.close(force=True)


def test_a_conversation(endpoint, shop, new_agent):
    endpoint.script(call("ask_user", question="Where?", options=["Anywhere", "Paris"]), sql(COUNT), say("It is 23."))
    endpoint.script(say("Again."))
    with terminal("chat", "--db", shop, "--thread", "t1") as (child, answer):
        answer(">", "/confirm")
        answer("Confirm mode is on", "/model other")
        answer("The model is now other", "How many?")
        child.expect_exact("2. Paris")
        answer("Your choice:", "2")
        child.expect_exact("1. approve   2. edit")
        answer("Your choice:", "")
        child.expect_exact("Type a number")
        answer("Your choice:", "2")
        answer("Alt+Enter", " WHERE city = 'Paris'")
        child.expect_exact("thread t1")
        child.expect_exact("confirm>")
        child.send("\x1b[A")
        answer("How many?", "")
        child.expect_exact("thread t1")
        answer("confirm>", "退出")
        child.expect_exact("iquery chat --thread t1")
        child.expect(pexpect.EOF)
    first, second = new_agent().thread("t1").turns
    assert (first.steps[0].rows, first.model, second.question) == ([[23]], "other", "How many?")
    assert all(request["stream"] for request in endpoint.requests)


def test_an_ambiguous_file_is_asked_about_and_can_be_corrected(tmp_path):
    (tmp_path / "days.csv").write_text("day,n\n03/04/2024,1\n")
    with terminal("chat", "--db", tmp_path / "days.csv") as (child, answer):
        child.expect_exact("2. 4 March 2024 (month first)")
        answer("Your choice:", "2")
        answer("Ask a question", "/sql SELECT day FROM days")
        answer("2024-03-04", '/choose days.csv date_order = "dmy"')
        answer("read again", "/sql SELECT day FROM days")
        child.expect_exact("2024-04-03")


def test_leaving_at_a_pause_approves_nothing(endpoint, shop, new_agent):
    endpoint.script(sql(COUNT))
    with terminal("ask", "How many?", "--db", shop, "--thread", "t1", "--confirm") as (child, _):
        child.expect_exact("Your choice:")
        child.sendeof()
        child.expect_exact("iquery resume t1 approve")
        child.expect(pexpect.EOF)
    assert child.exitstatus == 3 and new_agent().resume("t1").steps == []


def test_text_stays_text(endpoint, shop):
    nasty = "[bold]x[/nope] <b>y</b> :smile: \x1b]0;owned\x07 $5 and $10"
    endpoint.script(sql(f"SELECT '{nasty}' AS \"[red]c\""), say(f"{nasty} &#x202e;"), say(f"{nasty} &#x202e;"))
    with terminal("ask", "Show it", "--db", shop) as (child, _):
        shown = child.read()
    assert "\x1b]0;" not in shown and "\u202e" not in shown and "[red]c" in shown
    shown = re.sub(r"\x1b\[[\d;]*m", "", shown).replace("[?]", "")  # The answer's numbers are marked.
    assert shown.count(r"[bold]x[/nope] <b>y</b> :smile: \x1b]0;owned\x07 $5 and $10") >= 3


def test_chat_reads_a_pipe(endpoint, shop):
    endpoint.script(*counted())
    run = iquery("chat", "--db", shop, "--confirm", stdin="/nonsense\nHow many orders?\napprove\n/export r.md\nexit\n")
    assert run.status == 0 and "no command" in run.out and "There are 37 orders." in run.out and "Wrote" in run.out
