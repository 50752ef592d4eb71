package glasstest.worker;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.runner.Description;
import org.junit.runner.Request;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.NoTestsRemainException;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import org.junit.runner.notification.RunNotifier;
import org.junit.runner.notification.StoppedByUserException;

/** A test's id is its display name. */
final class JUnit4 implements Driver {
  private Result result;

  @Override
  public Result run(String className, List<String> ids, boolean bail) throws Exception {
    Runner runner = Request.aClass(Driver.load(className)).getRunner();
    RunNotifier notifier = new RunNotifier();
    result = Result.PASSED;
    notifier.addListener(
        new RunListener() {
          @Override
          public void testFailure(Failure failure) {
            boolean isOfTest = failure.getDescription().getMethodName() != null;
            result = isOfTest ? Result.FAILED : Result.FAILED_OUTSIDE;
            if (bail) {
              notifier.pleaseStop();
            }
          }
        });
    try {
      only(new HashSet<>(ids)).apply(runner);
      runner.run(notifier);
    } catch (NoTestsRemainException renamed) {
      return Result.UNCLEAR;
    } catch (StoppedByUserException bailed) {
      return result;
    }
    return result;
  }

  @Override
  public boolean canBail() {
    return true;
  }

  private static Filter only(Set<String> ids) {
    return new Filter() {
      @Override
      public boolean shouldRun(Description description) {
        for (Description child : description.getChildren()) {
          if (shouldRun(child)) {
            return true;
          }
        }
        return ids.contains(description.getDisplayName());
      }

      @Override
      public String describe() {
        return "the tests that reach a mutant";
      }
    };
  }
}
