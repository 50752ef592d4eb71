import java.io.StringReader;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.*;

/** Places where a probe is hard to put. */
public class Awkward {
    enum Size {
        SMALL(1), LARGE(Awkward.seed > 0 && Awkward.seed < 9 ? 2 : 3) { int twice() { return 0; } };
        final int units;
        Size(int units) { this.units = units; }
        int twice() { return units * 2; }
    }
    enum Bare { A, B }
    interface Table { int[] ROWS = {1, 2}; Byte FIRST = (byte) ROWS[0]; List<String> NAMES = new ArrayList<>(); }

    static int seed = 4;
    static final long LIMIT = Integer.MAX_VALUE > 0 ? 1 : 2;
    byte narrow = 5, list[] = {1};
    Short boxed = 7;
    char letter = 65;
    @SuppressWarnings("unused") Supplier<List<String>[]> none = () -> null;
    static { for (int i = 0; i < 2; i++) seed += i; }
    { narrow++; }

    static class Base { Base(int n) { if (n < 0) throw new IllegalArgumentException(); } }
    static class Refused extends Base {
        Refused(int n) {
            super(n > 5 ? 5 : n);
            System.out.println("made");
        }
    }

    static int firstNumber(String... words) {
        for(String word:words)try{return Integer.parseInt(word);}catch(NumberFormatException e){continue;}
        return-1;
    }

    static String fall(int n) {
        String seen = "";
        switch (n) {
            case 1: seen += "a";
            case 2: case 3: seen += "b"; break;
            case 4:
        }
        return seen;
    }

    static int leave(int[] values) {
        int sum = 0;
        outer: for (int value : values) {
            switch (value) {
                case 0 -> { if (sum == 0) break; continue outer; }
                case 9 -> { break outer; }
                case 1, 2 -> sum++;
            }
            inner: { if (value == 2) break inner; sum += 10; }
        }
        do sum--; while (sum > 20);
        return sum;
    }

    static int unbox(Integer boxed) {
        int plain = boxed;
        plain++;
        return plain;
    }

    static int order(int[] cells, boolean left) {
        cells[cells[9]] = left ? 1 : 2;
        return 0;
    }

    static String patterns(Supplier<Object> source, List<String> names) {
        if (source.get() instanceof String text && !text.isEmpty()) return text;
        boolean list = names.subList(0, 0) instanceof ArrayList<String> all && all.isEmpty();
        return "" + (source.get() instanceof Character c ? c : 48) + list;
    }

    static String run(Runnable task) { task.run(); return "ran"; }
    static String run(Callable<?> task) throws Exception { return "called " + task.call(); }

    public static void main(String[] args) throws Exception {
        Awkward it = new Awkward();
        System.out.println(Size.LARGE.units + " " + Size.SMALL.twice() + Bare.B + Table.FIRST + it.narrow + it.boxed + it.letter + LIMIT);
        try { new Refused(-1); } catch (IllegalArgumentException e) { System.out.println(e.getStackTrace()[1]); }
        System.out.println(firstNumber("x", "7") + fall(1) + fall(8) + leave(new int[] {0, 1, 0, 2, 9}));
        try { unbox(null); } catch (NullPointerException e) { System.out.println("null"); }
        try { order(new int[0], true); } catch (RuntimeException e) { System.out.println("bounds"); }
        System.out.println(patterns(() -> "p", null) + patterns(() -> 1, List.of()));
        int[] count = {0};
        IntConsumer bump = n -> count[0] += n;
        Comparator<String> natural = (Comparator<String> & java.io.Serializable) (a, b) -> a.compareTo(b);
        bump.accept(natural.compare("b", "a"));
        System.out.println(run(() -> count[0]++) + run(() -> System.out.print(seed > 0 && seed > 9 || count[0] > 0)));
        try (var reader = new StringReader("r"); StringReader other = null) {
            synchronized (it) { assert reader.ready() && other == null : "ready"; }
        }
        int picked = args.length > 0 ? 0 : switch (seed) { case 4: seed++; case 5: yield 1; default: throw new Error(); };
        System.out.println(new Object() { int twice = picked * 2; }.twice);
    }
}
