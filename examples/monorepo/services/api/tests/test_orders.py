from orders import total_cents


def test_an_empty_cart_costs_nothing():
    assert total_cents([]) == 0
