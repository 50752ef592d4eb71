package glasstest.worker;

import java.util.List;

/** Runs some of one class's tests with one framework. The agent logs their outcomes. */
interface Driver {
  enum Result {
    PASSED,
    FAILED,
    /** In the class's set-up, or anywhere else outside a test. */
    FAILED_OUTSIDE,
    /** The tests could not be selected. */
    UNCLEAR
  }

  Result run(String className, List<String> ids, boolean bail) throws Exception;

  /** Whether it can end a class's run at the first failure. */
  default boolean canBail() {
    return false;
  }

  static Class<?> load(String className) throws ClassNotFoundException {
    return Class.forName(className, false, Thread.currentThread().getContextClassLoader());
  }
}
