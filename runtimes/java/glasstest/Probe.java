package glasstest;

import jdk.internal.misc.Unsafe;

/** What measured code calls. An address is that of a flag in the process's main lane. */
public final class Probe {
  private static final Unsafe MEMORY = Unsafe.getUnsafe();
  private static final long ROUNDS = Agent.laneAddress();
  private static final long STOP = ROUNDS + Long.BYTES;
  private static final int FURTHER = 3;
  private static final int NOT_INTEGERS = 4;
  private static final ThreadLocal<Object> KEPT = new ThreadLocal<>();

  /** Whether tests have run side by side. A thread that sees this late shares its flags. */
  static boolean overlapping;

  private Probe() {}

  public static void mark(long address) {
    MEMORY.putByte(null, overlapping ? Lanes.ofThisThread(address) : address, (byte) 1);
  }

  public static boolean hit(long address) {
    MEMORY.putByte(null, overlapping ? Lanes.ofThisThread(address) : address, (byte) 1);
    return true;
  }

  /** Gives the number of the mutant that a switch turns on, and raises the flag after it. */
  public static int on(long address) {
    mark(address + 1);
    return MEMORY.getByte(null, address) & 0xff;
  }

  /** Counts a loop's round. A runaway is ended here, which spares its JVM. */
  public static void tick() {
    long rounds = overlapping ? Lanes.ofThisThread(ROUNDS) : ROUNDS;
    MEMORY.putLong(null, rounds, MEMORY.getLong(null, rounds) + 1);
    if (MEMORY.getByteVolatile(null, STOP) != 0) {
      throw new Error("glasstest has stopped this mutant");
    }
  }

  public static void discard(double value) {}

  public static void discard(Object value) {}

  /** Calls of this are moved to the start of their method after compiling. */
  public static void markFirst(long address) {
    mark(address);
  }

  /** Gives a value, after the probes in the second argument have run. */
  public static <T> T first(T value, boolean probes) {
    return value;
  }

  /** Lets the next {@link #kept} on this thread see a value again. */
  public static <T> T keep(T value) {
    KEPT.set(value);
    return value;
  }

  public static Object kept() {
    Object value = KEPT.get();
    KEPT.set(null);
    return value;
  }

  public static int lookUp(String table, int index, int otherwise) {
    return index >= 0 && index < table.length() ? table.charAt(index) : otherwise;
  }

  public static boolean finish(long address, long[] counts) {
    Agent.finish(overlapping ? Lanes.ofThisThread(address) : address, counts, counts.length);
    return true;
  }

  /**
   * Raises the flag for how far apart two operands are, and gives what compares with 0 as they do.
   */
  public static int order(long address, long left, long right) {
    mark(
        address
            + (left == right
                ? 1
                : left < right
                    ? (left + 1 == right ? 0 : FURTHER)
                    : left - 1 == right ? 2 : FURTHER));
    return Long.compare(left, right);
  }

  public static double order(long address, float left, float right) {
    return order(address, (double) left, (double) right);
  }

  public static double order(long address, double left, double right) {
    mark(address + NOT_INTEGERS);
    return left == right ? 0 : left - right;
  }

  public static int openTrace() {
    return Agent.openTrace();
  }

  public static boolean trace(int call, long address) {
    Agent.trace(call, address);
    return true;
  }

  /** Calls of this are moved like those of {@link #markFirst}. */
  public static void traceFirst(long address) {
    Agent.trace(0, address);
  }
}
