def half(n: int) -> int:
    return n // 2
