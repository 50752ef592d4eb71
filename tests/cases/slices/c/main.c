#include <stdio.h>
#include <string.h>

struct counter { int total; int calls; };
extern int level;
void raise_level(int by);
int next_id(void);

static int sums(int n) { // a b
    int total = 0; // a
    int product = 1; // b >f
    for (int i = 1; i <= n; i++) { // a b
        total += i; // a
        product *= i; // b f
    }
    printf("a %d\n", total); // <a
    printf("b %d %d\n", product, total); // <b:product f
    return product; // f
}

static int first_even(const int *items, int count) { // c
    int found = -1; // c!
    int seen = 0;
    int i;
    for (i = 0; i < count; i++) { // c
        seen++;
        if (items[i] % 2) // c
            continue; // c
        found = items[i]; // c
        goto done; // c!
    }
done:
    return found; // c
}

static void set(int *place, int value) { // d
    *place = value; // d
}

static void pointers(void) { // d e
    int left = 0; // d
    int right = 0;
    int *alias = &left; // d
    char text[8];
    set(&left, 1); // d
    set(&right, 2);
    *alias += 3; // d
    printf("d %d\n", left); // <d
    left = 5;
    strcpy(text, "xy"); // e
    text[0] = 'z'; // e
    printf("e %s\n", text); // <e
}

static void add(struct counter *counter, int amount) { // h
    counter->total += amount; // h
    counter->calls++;
}

static void structs(void) { // h
    struct counter first = {0, 0}; // h
    struct counter second = {0, 0};
    add(&first, 1); // h
    add(&second, 2);
    printf("h %d\n", first.total); // <h
}

int main(void) { // a b c d e g h i
    int items[] = {1, 4, 6}; // c
    sums(4); // a b f
    printf("c %d\n", first_even(items, 3)); // <c
    pointers(); // d e
    raise_level(2); // g
    printf("g %d\n", level); // <g
    raise_level(3);
    structs(); // h
    next_id(); // i
    printf("i %d\n", next_id()); // <i
    return 0;
}
