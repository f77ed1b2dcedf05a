from rmacheck.results.run import Run


def html_report(runs: list[Run], notes: list[str] | None = None) -> str:
    return ""
