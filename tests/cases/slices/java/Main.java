import java.util.ArrayList;
import java.util.List;

public class Main {
    static int sums(int n) { // a b
        int total = 0; // a
        int product = 1; // b >f
        for (int i = 1; i <= n; i++) { // a b
            total += i; // a
            product *= i; // b f
        }
        System.out.println("a " + total); // <a
        System.out.println("b " + product + " " + total); // <b:product f
        return product; // f
    }

    static int firstEven(int[] items) { // c
        int found = -1; // c!
        int seen = 0;
        for (int item : items) { // c
            seen++;
            if (item % 2 == 1) // c
                continue; // c
            found = item; // c
            break; // c!
        }
        return found; // c
    }

    static void append(List<Integer> items, int item) { // d
        items.add(item); // d
    }

    static void lists() { // d
        List<Integer> left = new ArrayList<>(); // d
        List<Integer> right = new ArrayList<>();
        List<Integer> alias = left; // d
        append(left, 1); // d
        append(right, 2);
        alias.set(0, 3); // d
        right.set(0, 4);
        System.out.println("d " + left); // <d
        left.add(5);
    }

    static void closure() { // e
        int[] count = {0}; // e
        int[] other = {0};
        Runnable bump = () -> { // e
            count[0] += 2; // e
            other[0] += 1;
        };
        bump.run(); // e
        System.out.println("e " + count[0]); // <e
    }

    static void objects() { // h
        Counter first = new Counter("x"); // h
        Counter second = new Counter("y");
        first.add(1); // h
        second.add(2);
        System.out.println("h " + first.total); // <h
    }

    static void guarded(int n) { // j
        String result = "ok"; // j!
        int unrelated = n + 1;
        try {
            Counter.check(n); // j
        } catch (Exception error) { // j
            result = "bad"; // j
        }
        System.out.println("j " + result); // <j
    }

    public static void main(String[] arguments) { // a b c d e g h j
        sums(4); // a b f
        System.out.println("c " + firstEven(new int[] {1, 4, 6})); // <c
        lists(); // d
        closure(); // e
        Counter.raise(2); // g
        System.out.println("g " + Counter.level); // <g
        Counter.raise(3);
        objects(); // h
        guarded(-1); // j
    }
}
