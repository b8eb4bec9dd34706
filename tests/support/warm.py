"""Imported by the fork server alone: it asks one question, so that each child starts with everything loaded."""

import gc
import tempfile

from iquery import IQueryAgent
from support.endpoint import Endpoint, say, sql

with tempfile.TemporaryDirectory() as home, Endpoint() as endpoint:
    endpoint.script(sql("SELECT COUNT(*) FROM user_churn WHERE Churn = 'Yes'"), say("Some have."))
    with IQueryAgent(model="scripted", base_url=endpoint.url, home=home) as agent:
        agent.ask("Has anyone left?")
gc.freeze()
