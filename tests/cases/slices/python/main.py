import store  # g i
from store import Counter, Shape, checked as verify  # h j k


def sums(n):  # a b
    total = 0  # a
    product = 1  # b >f
    i = 1  # a b
    while i <= n:  # a b
        total += i  # a
        product *= i  # b f
        i += 1  # a b
    print("a", total)  # <a
    print("b", product, total)  # <b:product f


def first_even(items):  # c
    found = -1  # c!
    seen = 0
    for item in items:  # c
        seen += 1
        if item % 2:  # c
            continue  # c
        found = item  # c
        break  # c!
    return found  # c


def add(items, item):  # d
    items.append(item)  # d


def lists():  # d
    left = []  # d
    right = []
    alias = left  # d
    add(left, 1)  # d
    add(right, 2)
    alias[0] = 3  # d
    right[0] = 4
    print("d", left)  # <d
    left.append(5)


def closure():  # e
    count = 0  # e
    other = 0

    def bump(by):  # e
        nonlocal count
        count += by  # e

    bump(2)  # e
    other += 1
    print("e", count)  # <e
    bump(3)


def objects():  # h k
    first = Counter()  # h
    second = Counter()
    first.add(1)  # h
    second.add(2)
    first.rename("x")
    print("h", first.total)  # <h
    shape = Shape(2)  # k
    shape.side = 3  # k
    print("k", shape.area)  # <k


def guarded(n):  # j
    result = "ok"  # j!
    unrelated = n + 1
    try:
        verify(n)  # j
    except ValueError:  # j
        result = "bad"  # j
    print("j", result)  # <j
    return unrelated


def branch(flag):  # l
    x = 1  # l!
    y = 2  # l
    if flag:  # l
        x = y  # l
    else:
        x += 3  # l!
    print("l", x)  # <l


sums(4)  # a b
print("c", first_even([1, 4, 6]))  # <c
lists()  # d
closure()  # e
store.set_level(1)
store.set_level(2)  # g
print("g", store.get_level())  # <g
store.set_level(3)
objects()  # h k
store.log.append("x")  # i
print("i", store.log)  # <i
guarded(-1)  # j
branch(True)  # l
