package glasstest.worker;

import java.util.List;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** For JUnit 5 and later. A test's id is its unique id. */
final class Platform implements Driver, TestExecutionListener {
  private final Launcher launcher = LauncherFactory.create();
  private volatile Result result;

  @Override
  public Result run(String className, List<String> ids, boolean bail) {
    LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
    request.configurationParameter("junit.jupiter.execution.parallel.enabled", "false");
    for (String id : ids) {
      request.selectors(DiscoverySelectors.selectUniqueId(id));
    }
    result = Result.PASSED;
    launcher.execute(request.build(), this);
    return result;
  }

  @Override
  public void executionFinished(TestIdentifier node, TestExecutionResult ending) {
    if (ending.getStatus() == TestExecutionResult.Status.FAILED && result == Result.PASSED) {
      result = node.isTest() ? Result.FAILED : Result.FAILED_OUTSIDE;
    }
  }
}
