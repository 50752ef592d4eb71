package glasstest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.Map;

/**
 * Logs the starts and ends of tests. Each is logged in the main lane, which takes the work of
 * threads that run no test. Once tests overlap, each thread that runs one has a lane of its own as
 * well.
 */
final class Lanes {
  static final char PASSED = 'P';
  static final char FAILED = 'F';
  static final char SKIPPED = 'S';
  private static final char BEGUN = 0;

  private static final ThreadLocal<Worker> WORKER = new ThreadLocal<>();

  /** By the framework's own object for the test. */
  private static final Map<Object, Test> RUNNING = new HashMap<>();

  private static final class Worker {
    /** As a distance from the main lane. */
    long ownLane;

    volatile long currentLane;
    int testsInOwnLane;
  }

  private static final class Test {
    byte[] name;
    Worker worker;
    char outcome = PASSED;
    boolean inOwnLane;
  }

  private Lanes() {}

  static long ofThisThread(long address) {
    Worker worker = WORKER.get();
    return worker == null ? address : address + worker.currentLane;
  }

  static synchronized void begin(Object key, String name) {
    if (WORKER.get() == null) {
      WORKER.set(new Worker());
    }
    Test test = new Test();
    test.name = name.getBytes(UTF_8);
    test.worker = WORKER.get();
    if (RUNNING.putIfAbsent(key, test) != null) {
      return;
    }
    Agent.boundary(0, BEGUN, test.name);
    for (Test other : RUNNING.values()) {
      Probe.overlapping |= other.worker != test.worker;
    }
    for (Test each : RUNNING.values()) {
      if (Probe.overlapping && !each.inOwnLane) {
        moveToOwnLane(each);
      }
    }
  }

  private static void moveToOwnLane(Test test) {
    Worker worker = test.worker;
    if (worker.ownLane == 0) {
      worker.ownLane = Agent.openLane();
    }
    if (worker.ownLane == 0) {
      return;
    }
    Agent.boundary(worker.ownLane, BEGUN, test.name);
    test.inOwnLane = true;
    worker.testsInOwnLane++;
    worker.currentLane = worker.ownLane;
  }

  /** A failure stands, whatever is reported after it. */
  static synchronized void judge(Object key, char outcome) {
    Test test = RUNNING.get(key);
    if (test != null && test.outcome != FAILED) {
      test.outcome = outcome;
    }
  }

  static synchronized void end(Object key) {
    Test test = RUNNING.remove(key);
    if (test == null) {
      return;
    }
    if (test.inOwnLane) {
      if (--test.worker.testsInOwnLane == 0) {
        test.worker.currentLane = 0;
      }
      Agent.boundary(test.worker.ownLane, test.outcome, test.name);
    }
    Agent.boundary(0, test.outcome, test.name);
  }

  /** Ends a test, which need not have begun, as skipped. */
  static synchronized void skip(Object key, String name) {
    if (RUNNING.containsKey(key)) {
      judge(key, SKIPPED);
      end(key);
    } else {
      Agent.boundary(0, SKIPPED, name.getBytes(UTF_8));
    }
  }
}
