"""The gate's checks as JUnit XML."""

from xml.etree import ElementTree

from jailgauge.core.text import printable
from jailgauge.figures.decisions import GateResult


def to_junit(result: GateResult) -> str:
    """A note is a skipped test, which CI pages show, where they fold away a passed test's output."""
    checks, notes = result.checks, result.notes
    totals = {
        "tests": str(len(checks) + len(notes)),
        "failures": str(sum(not check.passed for check in checks)),
        "errors": "0",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name="jailgauge gate", skipped=str(len(notes)))
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname=printable(check.target), name=printable(check.check))
        if check.passed:
            ElementTree.SubElement(case, "system-out").text = printable(check.message)
        else:
            ElementTree.SubElement(case, "failure", message=printable(check.message))
    for note in map(printable, notes):
        case = ElementTree.SubElement(suite, "testcase", classname="not checked", name=note)
        ElementTree.SubElement(case, "skipped", message=note)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
