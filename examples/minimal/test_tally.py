import unittest

from tally import tally


class TallyTest(unittest.TestCase):
    def test_counts_words(self):
        self.assertEqual(tally("one  two"), 2)
