"""Checks rows against a PICT model. It shares nothing with glasstest: it reads the model itself, and backtracks."""

import fnmatch
import itertools
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

Partial = dict[int, int]
"""The values of some parameters, by position."""
Predicate = Callable[[Partial], bool | None]
"""None while it depends on a parameter with no value yet."""

ORDERS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
TOKEN = re.compile(
    r"""\[(?:\\.|[^]])*] | "(?:\\.|[^"])*" | is(?:negative|positive)\s*\([^)]*\) | if|then|else|and|or|not|in|like
    | [<>]=|<>|[=<>(){},;] | [-+]?[\d.]+(?:e[-+]?\d+)?""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Settings:
    strength: int | None = None
    separator: str = ","
    aliases: str = "|"
    is_case_sensitive: bool = False


@dataclass(frozen=True)
class Value:
    names: tuple[str, ...]
    is_negative: bool


@dataclass
class Model:
    settings: Settings
    names: list[str] = field(default_factory=list)
    values: list[list[Value]] = field(default_factory=list)
    submodels: list[tuple[list[int], int | None]] = field(default_factory=list)
    constraints: list[tuple[Predicate, set[int]]] = field(default_factory=list)

    def fold(self, text: str) -> str:
        return text if self.settings.is_case_sensitive else text.upper()

    def find(self, name: str) -> int | None:
        return next((at for at, own in enumerate(self.names) if self.fold(own) == self.fold(name.strip())), None)

    def negatives(self, cells: Partial) -> int:
        return sum(self.values[column][value].is_negative for column, value in cells.items())


def read(text: str, settings: Settings) -> Model:
    model = Model(settings)
    lines = [line for line in text.splitlines() if line.strip() and not line.strip().startswith("#")]
    while lines and not re.match(r"\s*(if\s*$|if.*(\[.*]|is(negative|positive))|\(*\s*\[.*])", lines[0], re.IGNORECASE):
        line = lines.pop(0)
        if found := re.fullmatch(r"\s*\{(.*)}\s*(?:@\s*(\d+)\s*)?", line):
            for separator in (",", settings.separator):
                columns = [model.find(name) for name in found[1].strip().split(separator)]
                if None not in columns:
                    known = sorted({it for it in columns if it is not None})
                    model.submodels.append((known, int(found[2]) if found[2] else None))
                    break
        else:
            name, listed = line.split(":" if ":" in line else settings.separator, 1)
            values = [it for item in listed.split(settings.separator) for it in _values(item.strip(), model)]
            model.names.append(name.strip())
            model.values.append(list(dict.fromkeys(values)))
    tokens = TOKEN.findall("".join(lines))
    while tokens:
        reader = _ConstraintReader(model, tokens)
        predicate = reader.constraint()
        if not reader.names_unknown:
            model.constraints.append((predicate, reader.columns))
    return model


def _values(text: str, model: Model) -> list[Value]:
    if text.startswith("<") and text.endswith(">") and (column := model.find(text[1:-1])) is not None:
        return model.values[column]
    first, *others = (it.strip() for it in re.sub(r"\(\s*[1-9]\d*\s*\)$", "", text).split(model.settings.aliases))
    return [Value((first.removeprefix("~").strip(), *others), first.startswith("~"))]


def _any(parts: list[Predicate]) -> Predicate:
    def holds(cells: Partial) -> bool | None:
        results = [part(cells) for part in parts]
        return True if True in results else None if None in results else False

    return holds


def _not(inner: Predicate) -> Predicate:
    return lambda cells: None if (result := inner(cells)) is None else not result


def _all(parts: list[Predicate]) -> Predicate:
    return _not(_any([_not(part) for part in parts]))


class _ConstraintReader:
    """Takes one constraint from the front of the tokens, which are known to be well formed."""

    def __init__(self, model: Model, tokens: list[str]) -> None:
        self.model, self.tokens = model, tokens
        self.columns: set[int] = set()
        self.names_unknown = False

    def take(self, word: str) -> bool:
        return self.tokens[0].lower() == word and bool(self.tokens.pop(0))

    def constraint(self) -> Predicate:
        is_conditional = self.take("if")
        whole = self.either()
        if is_conditional and self.take("then"):
            then = _any([_not(whole), self.either()])
            whole = _all([then, _any([whole, self.either()])]) if self.take("else") else then
        assert self.take(";")
        return whole

    def either(self) -> Predicate:
        options = [[self.unary()]]
        while (is_or := self.take("or")) or self.take("and"):
            options += [[]] if is_or else []
            options[-1].append(self.unary())
        return _any([_all(option) for option in options])

    def unary(self) -> Predicate:
        if self.take("not"):
            return _not(self.unary())
        if self.take("("):
            inner = self.either()
            assert self.take(")")
            return inner
        if self.tokens[0].startswith("["):
            return self.term()
        function, name = self.tokens.pop(0)[:-1].split("(", 1)
        columns = [self.column(name)] if name.strip() else range(len(self.model.names))
        negative = _any([self.leaf([it], lambda value: value.is_negative) for it in columns])
        return negative if "negative" in function.lower() else _not(negative)

    def term(self) -> Predicate:
        columns = [self.column(_unescaped(self.tokens.pop(0)))]
        is_negated, relation = self.take("not"), self.tokens.pop(0).lower()
        constants = []
        if self.take("{"):
            while not self.take("}"):
                constants.append(self.tokens.pop(0))
                self.take(",")
        elif self.tokens[0].startswith("["):
            columns.append(self.column(_unescaped(self.tokens.pop(0))))
        else:
            constants.append(self.tokens.pop(0))
        are_numbers = all(re.fullmatch(r"[-+]?[\d.]+", it.names[0]) for it in self.model.values[columns[0]])
        key: Callable[[str], float | str] = float if are_numbers else self.model.fold

        def compare(left: Value, right: Value | None = None) -> bool:
            others = [right.names[0]] if right else [_unescaped(it) if it[0] == '"' else it for it in constants]
            if relation == "like":
                return fnmatch.fnmatchcase(str(key(left.names[0])), str(key(others[0])).replace("[", "[[]"))
            return any(ORDERS.get(relation, operator.eq)(key(left.names[0]), key(other)) for other in others)

        return _not(self.leaf(columns, compare)) if is_negated else self.leaf(columns, compare)

    def column(self, name: str) -> int:
        column = self.model.find(name)
        self.names_unknown |= column is None
        return column or 0

    def leaf(self, columns: list[int], test: Callable[..., bool]) -> Predicate:
        self.columns.update(columns)
        values = self.model.values
        return lambda cells: (
            test(*(values[it][cells[it]] for it in columns)) if all(it in cells for it in columns) else None
        )


def _unescaped(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1])


def _is_possible(model: Model, cells: Partial, most_negatives: int) -> bool:
    """Whether some row with these cells meets the constraints."""
    if model.negatives(cells) > most_negatives:
        return False
    results = [(predicate(cells), columns) for predicate, columns in model.constraints]
    if any(result is False for result, _ in results):
        return False
    undecided = [columns - cells.keys() for result, columns in results if result is None]
    if not undecided:
        return True
    column = min((len(columns), min(columns)) for columns in undecided)[1]
    return any(_is_possible(model, cells | {column: it}, most_negatives) for it in range(len(model.values[column])))


def _column_sets(model: Model) -> Iterator[tuple[int, ...]]:
    grouped = {column for columns, _ in model.submodels for column in columns}
    groups = [columns for columns, _ in model.submodels] + [[it] for it in range(len(model.names)) if it not in grouped]
    strength = model.settings.strength or min(2, len(groups))
    for columns, own in model.submodels:
        yield from itertools.combinations(columns, own or min(strength, len(columns)))
    for chosen in itertools.combinations(groups, strength):
        yield from (tuple(sorted(set(columns))) for columns in itertools.product(*chosen))


def faults(model: Model, output: str) -> Iterator[str]:
    """What is wrong with the tab-separated rows: a broken constraint, or an allowed combination that none has."""
    header, *lines = output.removesuffix("\n").split("\n")
    if header.split("\t") != [name.replace("\t", "\\t") for name in model.names]:
        yield f"the header is {header!r}"
        return
    positions = [
        {
            "~" * value.is_negative + name.replace("\t", "\\t"): at
            for part in (slice(1, None), slice(1))  # A value's first name outranks another's alias.
            for at, value in enumerate(values)
            for name in value.names[part]
        }
        for values in model.values
    ]
    rows = [dict(enumerate(known[it] for known, it in zip(positions, line.split("\t"), strict=True))) for line in lines]
    yield from (
        f"{line!r} isn't allowed" for line, row in zip(lines, rows, strict=True) if not _is_possible(model, row, 1)
    )
    valid = [row for row in rows if not model.negatives(row)]
    for columns in set(_column_sets(model)):
        # A negative value hides the others in its row, so those count only for what no valid row could have.
        in_any, in_valid = ({tuple(row[it] for it in columns) for row in some} for some in (rows, valid))
        for values in itertools.product(*(range(len(model.values[it])) for it in columns)):
            cells = dict(zip(columns, values, strict=True))
            if values not in in_valid and _is_possible(model, cells, 0 if values in in_any else 1):
                yield "no row has " + ", ".join(
                    f"{model.names[c]}={model.values[c][v].names[0]}" for c, v in cells.items()
                )
