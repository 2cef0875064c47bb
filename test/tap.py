"""A pytest plug-in that reports in TAP, so that meson counts each case and shows each skip."""

import sys

from _pytest._io import TerminalWriter

CAUSE_LENGTH = 600

reported = 0
deselected = 0


def pytest_configure(config):
    # pytest explains failed comparisons with the help of the terminal plug-in, which is off.
    config.option.verbose = 0
    config.get_terminal_writer = lambda: TerminalWriter(sys.stderr)


def report_case(name, report):
    global reported
    reported += 1
    line = f"ok {reported} {name.replace('#', '')}"
    if report.failed:
        # scripts/count-tests repeats the comment, so that the end of a long log says what went wrong.
        cause = report.longrepr.reprcrash.message if hasattr(report.longrepr, "reprcrash") else report.longreprtext
        line = f"not {line}\n# {' '.join(cause.split())[:CAUSE_LENGTH]}"
        print(name, report.longreprtext, *(text for _, text in report.sections), sep="\n", file=sys.stderr)
    elif report.skipped:
        line += " # SKIP " + report.longrepr[2].removeprefix("Skipped: ")
    print(line, flush=True)


def pytest_collectreport(report):
    if not report.passed:
        report_case(report.nodeid, report)


def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        report_case(report.nodeid.split("::", 1)[-1], report)


def pytest_deselected(items):
    global deselected
    deselected += len(items)


def pytest_sessionfinish(session):
    print("1..0 # SKIP deselected" if deselected and not reported else f"1..{reported}", flush=True)
    if session.exitstatus == 5 and (reported or deselected):  # The whole file was skipped or deselected.
        session.exitstatus = 0
