from rmacheck.results.run import Run


def html_report(runs: list[Run]) -> str:
    return ""
