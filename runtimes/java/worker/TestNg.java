package glasstest.worker;

import java.util.ArrayList;
import java.util.List;
import org.testng.ITestNGListener;
import org.testng.TestListenerAdapter;
import org.testng.TestNG;
import org.testng.xml.XmlClass;
import org.testng.xml.XmlInclude;
import org.testng.xml.XmlSuite;
import org.testng.xml.XmlTest;

/** A test's id is its method's name. */
final class TestNg implements Driver {
  @Override
  public Result run(String className, List<String> ids, boolean bail) throws Exception {
    XmlClass type = new XmlClass(Driver.load(className));
    for (String id : ids) {
      type.getIncludedMethods().add(new XmlInclude(id));
    }
    XmlSuite suite = new XmlSuite();
    XmlTest test = new XmlTest(suite);
    test.setName("mutant");
    test.setXmlClasses(new ArrayList<>(List.of(type)));
    TestListenerAdapter results = new TestListenerAdapter();
    TestNG runner = new TestNG(false);
    runner.setVerbose(0);
    runner.setXmlSuites(new ArrayList<>(List.of(suite)));
    runner.addListener((ITestNGListener) results);
    runner.run();
    if (!results.getFailedTests().isEmpty()) {
      return Result.FAILED;
    }
    return results.getConfigurationFailures().isEmpty() ? Result.PASSED : Result.FAILED_OUTSIDE;
  }
}
