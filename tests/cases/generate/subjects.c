/* Functions whose branches random input rarely reaches. Every branch is feasible. */

#include <stdlib.h>
#include <string.h>

const char *triangle(int a, int b, int c) {
    if (a <= 0 || b <= 0 || c <= 0) return "invalid";
    if (a + b <= c || a + c <= b || b + c <= a) return "flat";
    if (a == b && b == c) return "equilateral";
    if (a == b || b == c || a == c) return "isosceles";
    if (a * a + b * b == c * c) return "right";
    return "scalene";
}

int longest_run(const int *values, size_t count) {
    int best = 0, length = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && values[i] == values[i - 1] + 1) length += 1;
        else length = 1;
        if (length > best) best = length;
    }
    if (best >= 4 && values[0] == 1000) return -best;
    return best;
}

static int is_number(const char *text, size_t length) {
    return length > 0 && strspn(text, "0123456789") == length;
}

int parse_version(const char *text, int *major, int *minor) {
    if (text[0] != 'v') return -1;
    const char *dot = strchr(text, '.');
    if (dot == NULL || strchr(dot + 1, '.') != NULL) return -2;
    if (!is_number(text + 1, dot - text - 1) || !is_number(dot + 1, strlen(dot + 1))) return -3;
    *major = atoi(text + 1);
    *minor = atoi(dot + 1);
    if (*major == 3 && *minor >= 12) {
        *major = 4;
        *minor = 0;
    }
    return 0;
}

const char *card_kind(const int *digits, size_t count) {
    if (count != 8) return "length";
    int total = 0;
    for (size_t i = 0; i < count; i++) {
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

static int mean_of(const int *marks, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) sum += marks[i];
    return count == 0 ? 0 : sum / count;
}

const char *letter(const int *marks, int count, const double *bonus) {
    if (count == 0) return "-";
    int mean = mean_of(marks, count);
    if (bonus != NULL && 0.25 < *bonus && *bonus < 0.5) mean += 5;
    if (mean == 77 && count == 3) return "B+";
    return mean >= 90 ? "A" : "C";
}
