"""Tests in the ordinary Python. Run them with `python3 -m unittest` or `pytest`."""

import unittest
from pathlib import Path

from sluice.testing import Filter

SCRIPT = Path(__file__).with_name("filter.py")


class TestFilter(unittest.TestCase):
    def test_keeps_an_event_as_it_is(self) -> None:
        result = Filter(SCRIPT).process("INFO started", headers={"host": "web-1"})
        self.assertFalse(result.dropped)
        self.assertEqual(result.body, "INFO started")
        self.assertEqual(result.headers, {"host": "web-1"})

    def test_drops_events_that_contain_debug(self) -> None:
        self.assertTrue(Filter(SCRIPT).process("DEBUG cache miss").dropped)
