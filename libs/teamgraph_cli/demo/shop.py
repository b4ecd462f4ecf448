"""The scratch repository, and what the scripted agents write into it."""

from teamgraph_contracts.operations.knowledge import GivenRule

PRODUCT = "Teamgraph demo shop"

CODE, TESTS, GUIDE = "src/cart.py", "tests/test_cart.py", "docs/prices.md"

INITIAL_FILES = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Shop\n\nA scratch repository, made by `teamgraph demo`.\n",
    GUIDE: "# Prices\n\nPrices are whole cents.\n",
    CODE: '''\
def total(prices: list[int]) -> int:
    """What a cart costs, in cents."""
    return sum(prices)
''',
    TESTS: """\
import unittest

from src import cart


class CartTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(cart.total([250, 100]), 350)
""",
}

POLICY = """\
[project]
id = "{id}"
name = "demo-shop"
products = ["{product}"]

[commands]
test = {test}

"""

RULE = GivenRule(
    title="The demo shop never keeps money in a float", type="business", paths=["src/**"], forbid=r"\bfloat\("
)
COMPLAINTS = (
    "An invoice was a cent off. Do not keep money in floats.",
    "A refund was a cent off. No floats for money, please.",
    "A cent off again. Money must never be a float.",
)

PROPOSAL = "# Discounts\n\nWhat: take a percentage off a cart's total.\nWhy: the spring sale needs it.\n"
SPEC = """\
# Discounts

Add `discounted(prices, percent)` to src/cart.py. Round half a cent up, in integers.
Test it with a total that ends on half a cent.
"""

_DISCOUNTED = '''

def discounted(prices: list[int], percent: int) -> int:
    """The total less a percentage, in cents. Half a cent rounds up."""
    return {}
'''
CODE_WITH_FLOAT = INITIAL_FILES[CODE] + _DISCOUNTED.format("round(float(total(prices)) * (1 - percent / 100))")
CODE_WITH_ROUNDED_FLOAT = INITIAL_FILES[CODE] + _DISCOUNTED.format(
    "int(float(total(prices)) * (1 - percent / 100) + 0.5)"
)
CODE_IN_INTEGERS = INITIAL_FILES[CODE] + _DISCOUNTED.format("(total(prices) * (100 - percent) + 50) // 100")
NEW_TESTS = f"""{INITIAL_FILES[TESTS]}
    def test_half_a_cent_rounds_up(self):
        self.assertEqual(cart.discounted([105], 50), 53)
"""
NEW_GUIDE = f"{INITIAL_FILES[GUIDE]}\nA discount is a percentage of the total. Half a cent rounds up.\n"
