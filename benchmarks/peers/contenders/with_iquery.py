"""iQuery as it comes: durable threads, and every check on."""

from serve import serve


def start(db, dictionary=None, model="scripted"):
    from iquery import IQueryAgent

    agent = IQueryAgent(db, dictionary, model)

    def ask(question, thread):
        turn = agent.ask(question, thread)
        assert turn.status == "answered" and not turn.warnings, (turn.status, turn.answer, turn.warnings)
        return turn.answer

    return ask


serve(start)
