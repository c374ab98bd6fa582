from decimal import Decimal


def average_order(totals):
    return Decimal(sum(totals)) / len(totals)
