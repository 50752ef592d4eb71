package glasstest;

import static glasstest.Reflection.call;

import java.util.List;
import java.util.Optional;

/** What the test frameworks are made to call. A test is named {@code package.Class#method}. */
public final class Tests {
  private static final int TESTNG_PASSED = 1;
  private static final int TESTNG_SKIPPED = 3;
  private static final int TESTNG_STARTED = 16;

  private Tests() {}

  public static void junitStarted(Object description) {
    String name = junitName(description);
    if (Roster.IS_WANTED) {
      Roster.add(name, "JUnit4", call(description, "getClassName"), description, description);
    }
    Lanes.begin(description, name);
  }

  public static void junitFailed(Object failure) {
    Lanes.judge(call(failure, "getDescription"), Lanes.FAILED);
  }

  public static void junitAborted(Object failure) {
    Lanes.judge(call(failure, "getDescription"), Lanes.SKIPPED);
  }

  public static void junitIgnored(Object description) {
    Lanes.skip(description, junitName(description));
  }

  public static void junitFinished(Object description) {
    Lanes.end(description);
  }

  private static String junitName(Object description) {
    Object method = call(description, "getMethodName");
    return method == null
        ? String.valueOf(description)
        : call(description, "getClassName") + "#" + method;
  }

  /** JUnit 4 listens to the old tests that it runs, and reports them itself. */
  public static void junit3Started(Object result, Object test) {
    Object listeners = call(result, "cloneListeners");
    for (Object listener : listeners instanceof List ? (List<?>) listeners : List.of()) {
      if (listener.getClass().getName().startsWith("org.junit.")) {
        return;
      }
    }
    Object name = call(test, "getName");
    Lanes.begin(test, name == null ? test.toString() : test.getClass().getName() + "#" + name);
  }

  public static void junit3Failed(Object test) {
    Lanes.judge(test, Lanes.FAILED);
  }

  public static void junit3Finished(Object test) {
    Lanes.end(test);
  }

  public static void platformStarted(Object descriptor) {
    if (isPlatformsOwnTest(descriptor)) {
      String name = platformName(descriptor);
      if (Roster.IS_WANTED) {
        Object className = name.substring(0, Math.max(0, name.indexOf('#')));
        Roster.add(name, "Platform", className, call(descriptor, "getUniqueId"), descriptor);
      }
      Lanes.begin(descriptor, name);
    }
  }

  public static void platformSkipped(Object descriptor) {
    if (isPlatformsOwnTest(descriptor)) {
      Lanes.skip(descriptor, platformName(descriptor));
    }
    Object children = call(descriptor, "getChildren");
    if (children instanceof Iterable) {
      for (Object child : (Iterable<?>) children) {
        platformSkipped(child);
      }
    }
  }

  public static void platformFinished(Object descriptor, Object result) {
    String status = String.valueOf(call(result, "getStatus"));
    if (!status.equals("SUCCESSFUL")) {
      Lanes.judge(descriptor, status.equals("ABORTED") ? Lanes.SKIPPED : Lanes.FAILED);
    }
    Lanes.end(descriptor);
  }

  /** The tests of JUnit 4 and TestNG are heard of from those frameworks themselves. */
  private static boolean isPlatformsOwnTest(Object descriptor) {
    String engine = descriptor.getClass().getName();
    return Boolean.TRUE.equals(call(descriptor, "isTest"))
        && !engine.startsWith("org.junit.vintage.")
        && !engine.startsWith("org.junit.support.testng.");
  }

  private static String platformName(Object descriptor) {
    String name = String.valueOf(call(descriptor, "getLegacyReportingName")).replace("()", "");
    for (Object each = descriptor; each != null; each = valueOf(call(each, "getParent"))) {
      Object className = call(valueOf(call(each, "getSource")), "getClassName");
      if (className != null) {
        return className + "#" + name;
      }
    }
    return name;
  }

  private static Object valueOf(Object optional) {
    return optional instanceof Optional ? ((Optional<?>) optional).orElse(null) : null;
  }

  public static void testngChanged(Object result) {
    Object status = call(result, "getStatus");
    String name =
        call(result, "getTestClass", "getName") + "#" + call(result, "getMethod", "getMethodName");
    // A thread runs one test at a time, and a test that is skipped or times out may end with
    // another result object.
    Object key = List.of(Thread.currentThread(), name);
    if (Integer.valueOf(TESTNG_STARTED).equals(status)) {
      if (Roster.IS_WANTED) {
        Object method = call(result, "getMethod", "getMethodName");
        Roster.add(name, "TestNg", call(result, "getTestClass", "getName"), method, result);
      }
      Lanes.begin(key, name);
    } else if (Integer.valueOf(TESTNG_SKIPPED).equals(status)) {
      Lanes.skip(key, name);
    } else {
      Lanes.judge(key, Integer.valueOf(TESTNG_PASSED).equals(status) ? Lanes.PASSED : Lanes.FAILED);
      Lanes.end(key);
    }
  }
}
