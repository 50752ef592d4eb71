import module java.base;

sealed interface Shape permits Circle, Pair {}
record Circle(int radius) implements Shape {}
record Pair(Shape left, Shape right) implements Shape {
    public Shape left() {
        IO.print("left ");
        return left;
    }
}

static class Positive extends AtomicInteger {
    Positive(int value) {
        if (value < 0) throw new IllegalArgumentException();
        super(value);
    }
}

String greeting = """
    hello""";

String describe(Shape shape) {
    return switch (shape) {
        case null -> "nothing";
        case Circle(var radius) when radius > 9 && radius < 99 -> "large";
        case Circle _ -> "small";
        case Pair(Circle _, Circle right) -> "to " + right.radius();
        case Pair _ -> "nested";
    };
}

int inner(Object shape, boolean wanted) {
    if (!(wanted && shape instanceof Pair(Circle(int radius), _))) {
        return -1;
    }
    return radius;
}

int radius(Object shape) {
    return shape instanceof Circle(int radius) ? radius : 0;
}

int either(Object shape) {
    return shape instanceof Pair(Circle left, _) && left.radius() > 0 ? left.radius() : 0;
}

int depth(Object shape) {
    int depth = 0;
    while (shape instanceof Pair(Pair left, _)) {
        shape = left;
        depth++;
    }
    return depth;
}

record Letter(Character value) {}

String letters(Object thing) {
    while (!(thing instanceof Letter(Character first))) thing = new Letter('a');
    Object kept = !(thing instanceof Letter(Character _)) ? null : thing;
    Object other = "" instanceof Object o && o instanceof Letter(Character c) ? c : String.valueOf(first);
    return switch (kept) {
        case Letter it when it instanceof Letter(Character c) && c > 'a' -> "late";
        default -> "" + other + (other instanceof Letter(Character c) ? c.charValue() : 98);
    };
}

void main() {
    IO.println(letters(1) + letters(new Letter('z')));
    Shape one = new Circle(1), pair = new Pair(one, one), deep = new Pair(pair, one);
    for (Shape shape : new Shape[] {null, one, new Circle(10), pair}) IO.println(describe(shape));
    IO.println(inner(pair, true) + " " + inner(deep, true) + " " + radius(one) + radius(pair));
    IO.println(either(pair) + " " + either(deep) + depth(deep) + greeting + new Positive(3));
}
