int level = 1; // g
static int step = 10; // g

void raise_level(int by) { // g
    level += by * step; // g
}

int next_id(void) { // i
    static int last = 100; // i
    return ++last; // i
}
