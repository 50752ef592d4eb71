"""What a shop charges to send an order. Prices are in cents, and weights in grams."""

FREE_FROM = 5000
HEAVY = 2000


def total_weight(weights: list[int]) -> int:
    total = 0
    for weight in weights:
        total += weight
    return total


def ships_free(value: int, is_member: bool, abroad: bool) -> bool:
    """Members and large orders ship free, but never abroad."""
    return (is_member or value >= FREE_FROM) and not abroad


def postage(weight: int, express: bool) -> int:
    price = 900 if weight > HEAVY else 400
    if express:
        price *= 2
    return price


def quote(weights: list[int], value: int, is_member: bool = False, abroad: bool = False, express: bool = False) -> int:
    if ships_free(value, is_member, abroad):
        return 0
    return postage(total_weight(weights), express)
