from fractions import Fraction

import basket_oracle as oracle
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keenfit import InputError, association_rules, frequent_itemsets, recommend

confidences = st.fractions(0, 1, max_denominator=6)
lengths = st.none() | st.integers(1, 4)


@given(oracle.some_baskets, st.integers(1, 4), confidences, lengths, lengths)
def test_agrees_with_brute_force(baskets, count, confidence, length, longest):
    found = association_rules(
        baskets, count, float(confidence), max_length=length, max_consequent_length=longest
    )
    rules = oracle.rules(baskets, count, confidence, length)
    assert oracle.as_rules(found) == {r: rules[r] for r in rules if len(r[1]) <= (longest or 9)}
    assert found["lift"].is_sorted(descending=True)


@given(oracle.some_baskets, st.sampled_from(["a", "ac"]), st.integers(1, 3), confidences, lengths)
def test_a_chosen_consequent_gives_exactly_its_rules(baskets, chosen, count, confidence, length):
    baskets = [*baskets, ["a", "b"], ["c"]]
    found = association_rules(baskets, count, confidence, consequent=[*chosen], max_length=length)
    rules = oracle.rules(baskets, count, confidence, length)
    assert oracle.as_rules(found) == {r: rules[r] for r in rules if r[1] == tuple(chosen)}


def test_a_chosen_consequent_agrees_over_several_blocks_and_threads():
    table = np.random.default_rng(0).random((9000, 17)) < 0.6
    every = association_rules(table, 0.02, 0.6, n_jobs=3)
    assert every.equals(association_rules(table, 0.02, 0.6, n_jobs=1))
    expected = oracle.as_rules(every.filter(every["consequents"].list.first() == 3))
    assert oracle.as_rules(association_rules(table, 0.02, 0.6, consequent=3)) == expected != {}


def test_a_chosen_consequent_avoids_an_explosion_elsewhere():
    baskets = [range(100)] * 2 + [[0, 100]] * 2
    assert association_rules(baskets, 2, 0.5, consequent=100)["antecedents"].to_list() == [[0]]


@pytest.mark.parametrize("share", [Fraction(3, 4), Fraction(5, 6), Fraction(7, 100)])
def test_a_rule_exactly_at_the_confidence_is_kept(share):
    baskets = [["a", "b"]] * share.numerator + [["a"]] * (share.denominator - share.numerator)
    baskets += [[]] * 17
    assert len(association_rules(baskets, 1, float(share))) == 2
    assert len(association_rules(baskets, 1, np.nextafter(float(share), 1))) == 1


def test_numbers_as_items_are_never_taken_for_their_codes():
    baskets = [[-5, 70], [-5, 70, 2**40]]
    assert frequent_itemsets(baskets, 2, kind="closed")["itemsets"].to_list() == [[-5, 70]]
    assert oracle.as_rules(association_rules(baskets, 1, 0)).keys() >= {((-5, 70), (2**40,))}
    for rules in association_rules(baskets, 1, 0, consequent=2**40), recommend(baskets, 70):
        assert ((70,), (2**40,)) in oracle.as_rules(rules)


def test_the_limit_covers_the_rules_too():
    with pytest.raises(InputError, match="max_length=3"):
        association_rules([range(8)], 1, 0, max_consequent_length=None, max_size=1500)


def test_bad_options_are_named():
    baskets = [["bread", "butter"]]
    with pytest.raises(InputError, match="min_confidence"):
        association_rules(baskets, 1, 80)
    with pytest.raises(InputError, match=r"'Bread'\. The nearest are 'bread'"):
        association_rules(baskets, consequent="Bread")
    with pytest.raises(InputError, match="baskets themselves"):
        association_rules(frequent_itemsets(baskets))


@given(oracle.some_baskets)
def test_recommendations_are_the_rules_from_the_given_items(baskets):
    baskets = [*baskets, ["a", "b"]]
    found, rules = recommend(baskets, {"b", "a"}), oracle.rules(baskets, 1, 0)
    expected = {r: rules[r] for r in rules if r[0] == ("a", "b") and len(r[1]) == 1}
    assert oracle.as_rules(found) == expected
    assert found["confidence"].is_sorted(descending=True)


def test_a_rare_basket_is_judged_by_its_rarest_largest_part():
    baskets = [[*"abcx"], *[[*"aby"]] * 3, *[[*"bcz"]] * 2]
    found = recommend(baskets, [*"abc"], min_support=3)
    assert found.select("antecedents", "consequents", "confidence").rows() == [
        (["b", "c"], ["z"], 2 / 3),
        (["b", "c"], ["x"], 1 / 3),
    ]
    assert recommend(baskets, "x", min_support=3).is_empty()
