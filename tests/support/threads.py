"""Threads made by hand, for the tests of what shows them."""

from iquery.records import Step, Thread, Turn

# Each would be markup, a fetch, maths or a directive somewhere. No address leads off this machine.
TRICKY = [
    "<script>document.title='ran'</script>",
    "<img src=/fetched.png onerror=document.title='ran'>",
    "![chart](/fetched.png) [here](/followed)",
    "$5 and $10",
    ":red[loud] :smile: :material/home:",
    "2*3*4 __init__ ~~gone~~ &amp;",
]


def query_step(sql, columns, rows, **more):
    return Step("sql_inter", {"sql_query": sql}, columns=columns, rows=rows, **{"row_count": len(rows), **more})


def turn(question, answer, *steps, status="answered", **more):
    return Turn("t", status, answer, steps=list(steps), question=question, model="scripted", **more)


def thread(*turns, **more):
    return Thread("t", turns=list(turns), updated_at="2026-03-01T10:00:00+00:00", **more)
