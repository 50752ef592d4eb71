class Counter {
    static final int STEP = 10; // g
    static int level = 1; // g

    static void raise(int by) { // g
        level += by * STEP; // g
    }

    static void check(int n) throws Exception { // j
        if (n < 0) // j
            throw new Exception(); // j
    }

    final String name;
    int total = 5; // h

    Counter(String name) {
        this.name = name;
    }

    void add(int amount) { // h
        total += amount; // h
    }
}
