import sys
from contextlib import suppress


def overwritten(a):
    total = a * 2  # finds overwritten-value total
    total = a + 1
    return total


def unused(a, b):
    extra = a + 1  # finds unused-value extra
    rounds = 0  # finds unused-value rounds
    for item in b:
        rounds += 1
    try:
        print(a)
    except OSError as error:  # finds unused-value error
        a = 1  # finds unused-value a


def undefined(a):
    print(later)  # finds undefined-use later
    later = a
    print(nowhere)  # finds undefined-use nowhere
    if a > 0:
        result = later
    return result  # notes undefined-use result


def undefined_after_an_exception(path):
    try:
        text = open(path)
    except OSError:
        print("no file")
    return text  # notes undefined-use text


def deleted(a):
    del a
    return a  # finds undefined-use a


def stop():
    raise SystemExit


def unreachable(a):
    if False:
        print(a)  # finds unreachable-code
    if 1 > 2:
        print(a)  # finds unreachable-code
    if a == 1:
        sys.exit(1)
        print(a)  # finds unreachable-code
    if a == 2:
        stop()
        print(a)  # finds unreachable-code
    while a:
        continue
        print(a)  # finds unreachable-code
    return a
    print(a)  # finds unreachable-code
    print(a)


def idioms(a, items, parser, unneeded):
    _ignored = a
    first, second = items
    result = None
    name = "none"
    if a:
        result, name = first, "some"
    else:
        result, name = 2, "other"
    seen = a
    items += [lambda: seen, result, name]
    kind = int
    value: kind = a
    print(value)
    value = None
    if a > 1:
        late = 1
    if a > 1:
        print(late)
    found = False
    for item in items:
        last, found = item, True
    if found:
        print(last)
    if a == 5:
        sure = 1
    else:
        parser.error("no")
    with suppress(KeyError):
        inside = items[sure]
    try:
        unicode
    except NameError:
        return inside


def correlated_in_a_loop(items, a):
    if a:
        root = a
    for item in items:
        if a and item:
            print(root)


def reflective():
    name = 1
    return "{name}".format(**locals())


def generator():
    return
    yield


def asks_first():
    try:
        get_shell
    except NameError:
        return None
    return get_shell()


def same_decision_twice(a, b):
    if a is not None and b is None:
        cached = a
    print()
    if a is not None and b is None:
        print(cached)


def silenced(a):
    print(injected)  # type: ignore[name-defined]
    one = a  # glasstest: ignore
    # glasstest: allow unused-value
    two = a
    three = a  # noqa: F841
    four = a  # glasstest: allow complexity; finds unused-value four
    five = a  # pragma: no cover; finds unused-value five


range = range
PUBLIC = 1


def reflected():
    shown = 1
    return vars()


def tried():
    try:
        return legacy_name
    except:
        return None


def zero_to_be_safe(a):
    total = 0
    total = a + 1
    return total


def flag_to_be_safe(a):
    is_done = True
    is_done = a()
    return is_done


def chained(a):
    first = second = None
    first = a
    second = a
    return first, second


def dead_twice(a):
    return a
    unused = a + 1  # finds unreachable-code


def give_in() -> Never:
    raise SystemExit


def after_a_stop(a):
    give_in()
    print(a)  # finds unreachable-code


def with_its_own_stop(give_in, a):
    give_in()
    print(a)


def asserted(a):
    return a
    assert False


def over_a_parameter(items):
    for item in items:
        last = item
    return last  # notes undefined-use last
