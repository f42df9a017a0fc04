"""The gate's checks as JUnit XML."""

from collections.abc import Sequence
from xml.etree import ElementTree

from jailgauge.core.text import printable
from jailgauge.figures.decisions import Check


def to_junit(checks: Sequence[Check]) -> str:
    totals = {
        "tests": str(len(checks)),
        "failures": str(sum(not check.passed for check in checks)),
        "errors": "0",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name="jailgauge gate")
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname=printable(check.target), name=check.check)
        if check.passed:
            ElementTree.SubElement(case, "system-out").text = check.message
        else:
            ElementTree.SubElement(case, "failure", message=check.message)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
