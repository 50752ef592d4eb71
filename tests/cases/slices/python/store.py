level = 0
log = []  # i


def set_level(value):  # g
    global level
    level = value  # g


def get_level():  # g
    return level  # g


def checked(n):  # j
    if n < 0:  # j
        raise ValueError(n)  # j


class Counter:  # h
    def __init__(self):  # h
        self.total = 0  # h
        self.name = ""

    def add(self, amount):  # h
        self.total += amount  # h

    def rename(self, name):
        self.name = name


class Shape:  # k
    def __init__(self, side):  # k
        self.side = side  # k

    @property  # k
    def area(self):  # k
        return self.side * self.side  # k
