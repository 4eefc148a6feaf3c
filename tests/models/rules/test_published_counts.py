import re

import pytest

from keenfit import InputError, association_rules, frequent_itemsets, read_baskets


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("chess.dat", {0.9: 622, 0.7: 48_731, 0.5: 1_272_932}),
        ("mushroom.dat", {0.5: 153, 0.2: 53_583, 0.1: 574_431}),
        ("retail.dat", {9: 240_852}),
        ("groceries.csv", {0.006: 747}),
    ],
)
def test_itemsets(public_data, name, counts):
    baskets = read_baskets(public_data / "baskets" / name)
    assert {support: len(frequent_itemsets(baskets, support)) for support in counts} == counts


def test_rules_of_groceries(public_data):
    baskets = read_baskets(public_data / "baskets" / "groceries.csv")
    rules = association_rules(baskets, 0.006, 0.25)
    assert (len(rules), round(rules["lift"][0], 6)) == (463, 3.956477)
    assert len(association_rules(baskets, 0.006, 0.25, max_consequent_length=None)) == 467


@pytest.mark.slow
def test_an_explosion_is_refused_with_a_support_that_fits(public_data):
    baskets = read_baskets(public_data / "baskets" / "BMS1.csv")
    with pytest.raises(InputError, match="min_support=") as refusal:
        frequent_itemsets(baskets, 2)
    advised = int(re.findall(r"min_support=(\d+)", str(refusal.value))[0])
    assert 100_000 < len(frequent_itemsets(baskets, advised)) < 10_000_000
