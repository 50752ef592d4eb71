def accepts(quantity: int) -> bool:
    return 1 <= quantity <= 5000
