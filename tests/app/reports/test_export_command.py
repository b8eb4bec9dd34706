from iquery import IQueryAgent
from support.cli import iquery
from support.endpoint import say, sql
from support.shop import PARIS, counted


def test_another_process_exports_a_report_with_checked_findings_and_a_whole_result(endpoint, tmp_path):
    endpoint.script(sql("SELECT customerID FROM user_churn"), sql("SELECT count(*) FROM user_churn"), say("7,043."))
    with IQueryAgent() as agent:
        agent.ask("How many customers?", "t1")
    endpoint.otherwise = say("There are 7,043 customers, and 9,876 more to come.")

    assert iquery("export", "t1", "-o", "r.md", "--summarize").status == 0
    findings = (tmp_path / "r.md").read_text().partition("## 1.")[0]
    assert "7,043 customers" in findings and "**No source found**: 9,876" in findings

    run = iquery("export", "t1", "-o", "rows.csv", "--step", "1", "--json")
    assert run.json == {"thread_id": "t1", "path": str(tmp_path / "rows.csv"), "notices": [run.err.strip()]}
    assert "1,000 rows that it holds are unchanged among the 7,043" in run.err
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 1 + 7043


def test_findings_are_written_from_the_chosen_turns_alone(endpoint, new_agent, tmp_path):
    endpoint.script(sql(PARIS), say("Paris has 23."), *counted(), say("In all, 37."))
    agent = new_agent()
    agent.ask("How many from Paris?", "t1"), agent.ask("How many?")
    assert (
        iquery("export", "t1", "-o", "r.md", "--turns", "2", "--title", "May", "--no-appendix", "--summarize").status
        == 0
    )
    report = (tmp_path / "r.md").read_text()
    assert report.startswith("# May") and "In all" in report and "Step 2" in report
    assert "Paris" not in report + str(endpoint.requests[-1]) and "SELECT" not in report


def test_an_unknown_thread_is_wrong_usage(tmp_path):
    run = iquery("export", "absent", "-o", "r.html")
    assert run.status == 2 and "iquery threads" in run.err
    assert not (tmp_path / "r.html").exists()
