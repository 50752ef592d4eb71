"""These tests run every line of shipping.py, and still leave gaps. `glasstest cover` names them."""

import unittest

from shipping import quote


class QuoteTest(unittest.TestCase):
    def test_members_ship_free(self) -> None:
        self.assertEqual(quote([300], value=1200, is_member=True), 0)

    def test_large_orders_ship_free(self) -> None:
        self.assertEqual(quote([300], value=8000), 0)

    def test_small_orders_pay_postage(self) -> None:
        self.assertEqual(quote([300, 450], value=1200), 400)

    def test_express_costs_double(self) -> None:
        self.assertEqual(quote([300, 450], value=1200, express=True), 800)
