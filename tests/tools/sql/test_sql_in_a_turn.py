"""The SQL tool as `iquery ask` drives it."""

import signal
import subprocess

from support.cli import IQUERY, iquery
from support.endpoint import say, sql
from support.engines import eventually, scratch


def test_ctrl_c_in_a_turn_cancels_the_query_on_the_server(endpoint, tmp_path):
    endpoint.script(sql("SELECT pg_sleep(200) AS napping"))
    with scratch("postgres", tmp_path) as database:
        database.run("CREATE TABLE t (i INTEGER)")
        command = [IQUERY, "ask", "How long is a nap?", "--db", database.url]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
            try:
                eventually(lambda: database.running("napping"), seconds=120)
                child.send_signal(signal.SIGINT)
                eventually(lambda: not database.running("napping"))
                assert "Traceback" not in child.communicate(timeout=60)[1]
            finally:
                child.kill()


def test_awkward_values_reach_the_model_the_store_and_json(endpoint, postgres):
    postgres.run("CREATE TABLE t (i INTEGER)")
    uuid = "12345678-1234-5678-1234-567812345678"
    values = {
        "0.12345678901234567890": "0.12345678901234567890",
        "DATE '2024-02-29'": "2024-02-29",
        "TIME '13:14:15'": "13:14:15",
        "INTERVAL '36 hours'": "36:00:00",
        r"'\x00ff'::bytea": "0x00ff",
        f"'{uuid}'::uuid": uuid,
        "'NaN'::float": "NaN",
        "18446744073709551615": 2**64 - 1,
        "'张伟'": "张伟",
    }
    endpoint.script(sql(f"SELECT {', '.join(values)}"), say("Here they are."))
    asked = iquery("ask", "Show some values.", "--db", postgres.url, "--thread", "t", "--json").json
    (stored,) = iquery("show", "t", "--json").json["turns"]
    assert asked["steps"][0]["rows"] == stored["steps"][0]["rows"] == [list(values.values())]
    assert "|NaN|18446744073709551615|张伟" in endpoint.text()
