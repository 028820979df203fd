import unittest
from pathlib import Path

from sluice.testing import Filter


def answer(guest: Filter, line: str) -> str:
    body, *cells = line.split("\t")
    headers = dict(zip(cells[::2], cells[1::2], strict=True))
    event = guest.process(body, headers)
    results = [*event.fired, event, *event.emitted]
    passed = [result for result in results if result.failure is None]
    cells = [f"{each.body or ''}\t{each.headers.get('got', '')}\t" for each in passed]
    return f"{''.join(cells)}{len(results) - len(passed)}\n"


class TestStandIn(unittest.TestCase):
    def test_answers(self) -> None:
        guest = Filter("filter.py", params={"timers": True}, raises=False)
        lines = Path("in.txt").read_text("utf-8").split("\n")[:-1]
        Path("out.txt").write_text("".join(answer(guest, x) for x in lines), "utf-8")
