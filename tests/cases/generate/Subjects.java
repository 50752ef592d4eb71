/** Methods whose branches random input rarely reaches. Every branch is feasible. */
public class Subjects {
    static String triangle(int a, int b, int c) {
        if (a <= 0 || b <= 0 || c <= 0) return "invalid";
        if (a + b <= c || a + c <= b || b + c <= a) return "flat";
        if (a == b && b == c) return "equilateral";
        if (a == b || b == c || a == c) return "isosceles";
        if (a * a + b * b == c * c) return "right";
        return "scalene";
    }

    static int longestRun(int[] values) {
        int best = 0, length = 0;
        for (int i = 0; i < values.length; i++) {
            if (i > 0 && values[i] == values[i - 1] + 1) length += 1;
            else length = 1;
            if (length > best) best = length;
        }
        if (best >= 4 && values[0] == 1000) return -best;
        return best;
    }

    static int[] parseVersion(String text) {
        if (!text.startsWith("v")) throw new IllegalArgumentException("no prefix");
        String[] parts = text.substring(1).split("\\.", -1);
        if (parts.length != 2) throw new IllegalArgumentException("two parts expected");
        if (!parts[0].matches("\\d+") || !parts[1].matches("\\d+")) throw new IllegalArgumentException("digits expected");
        int major = Integer.parseInt(parts[0]), minor = Integer.parseInt(parts[1]);
        if (major == 3 && minor >= 12) return new int[] {4, 0};
        return new int[] {major, minor};
    }

    static String cardKind(int[] digits) {
        if (digits.length != 8) return "length";
        int total = 0;
        for (int i = 0; i < digits.length; i++) {
            int digit = digits[i];
            if (digit < 0 || digit > 9) return "digit";
            if (i % 2 == 0) {
                digit *= 2;
                if (digit > 9) digit -= 9;
            }
            total += digit;
        }
        if (total % 10 != 0) return "checksum";
        if (digits[0] == 3 && digits[1] == 7) return "premium";
        return "plain";
    }

    private static int mean(int[] marks) {
        int sum = 0;
        for (int mark : marks) sum += mark;
        return Math.floorDiv(sum, marks.length);
    }

    static String letter(int[] marks, Double bonus) {
        if (marks.length == 0) return "-";
        int mean = mean(marks);
        if (bonus != null && 0.25 < bonus && bonus < 0.5) mean += 5;
        if (mean == 77 && marks.length == 3) return "B+";
        return mean >= 90 ? "A" : "C";
    }
}
