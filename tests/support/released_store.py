"""Write a store for later releases to open. Run it once for each format version, from tests/:

python -m support.released_store graph/stores/format-N.tar.xz
"""

import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from iquery import IQueryAgent
from support.endpoint import Endpoint, Failure, call, python, say, sql

COUNT = "SELECT COUNT(*) AS n FROM user_churn"
CELL = "import math\nareas = pd.DataFrame({'半径': [1, 2]})\ndef area(r):\n    return math.pi * r * r\nareas.plot();"


def write(home):
    with Endpoint() as endpoint, IQueryAgent(model="scripted", base_url=endpoint.url, home=home, project="p") as agent:
        endpoint.script(sql("SELECT nope"), sql("SELECT customerID FROM user_churn LIMIT 300"), say("已列出。"))
        agent.ask("列出客户", "ended")
        endpoint.script(python(CELL), say("Drawn."), sql(COUNT), say("There are 7,043."))
        agent.ask("Draw the circles", "ended")
        agent.ask("How many customers are there?", "ended")
        agent.save("ended")
        endpoint.script(sql(COUNT), Failure(401))
        agent.ask("Count them", "failed")
        endpoint.script(call("ask_user", question="Which?", options=["Old", "New"]))
        agent.ask("Count the best", "clarification")
        agent.expert = agent.developer = True
        endpoint.script(call("propose_plan", steps=["Count"]), sql(COUNT))
        agent.ask("Study them", "paused")
        agent.resume("paused", "approve")
        endpoint.script(call("propose_plan", steps=["Count"]), Failure(401))
        agent.ask("Plan the count", "plan")
        agent.ask("Count again", "model_failure")
        endpoint.script(sql(COUNT), say("It is 9,999."), say("It is 7,043."), say("7,043 in all."))
        agent.ask("Count once more", "answer")
        agent.resume("answer", "approve")
        agent.resume("answer", "revise", "Say it is all")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(sys.argv[1], "w:xz") as archive:
        home = Path(scratch, "home")
        write(home)
        for made_again in set(home.iterdir()) - {
            home / name for name in ("threads.sqlite", "threads", "projects", "saved")
        }:
            shutil.rmtree(made_again) if made_again.is_dir() else made_again.unlink()
        archive.add(home, "home")
