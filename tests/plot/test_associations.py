from keenfit import association_rules, plot


def test_the_support_axis_has_few_enough_ticks_for_a_phone():
    rules = association_rules([["a", "b"]] * 2 + [["c", "d"]] * 16 + [[]] * 82, 2)
    assert list(plot.rules(rules).layout.xaxis.tickvals) == [0.02, 0.04, 0.08, 0.16]
