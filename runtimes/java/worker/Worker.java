package glasstest.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.TimeZone;

/**
 * A JVM that runs tests on request. Libraries stay loaded; the project's own classes are loaded
 * afresh each time, so that their static state is.
 *
 * <p>Its arguments are a file that lists the tests, each as a driver, a class and an id, and the
 * project's part of the class path.
 */
public final class Worker {
  /** It ends once its heap has grown by this much. */
  private static final long MOST_GROWTH = 512L << 20;

  private static final long MILLISECONDS_TO_REST = 50;
  private static final ThreadGroup THREADS = new ThreadGroup("main");
  private static final Map<String, Driver> DRIVERS = new HashMap<>();

  private final String[] tests;
  private final URL[] ownClasses;
  private final Properties properties = System.getProperties();
  private final Locale locale = Locale.getDefault();
  private final TimeZone zone = TimeZone.getDefault();
  private int status;
  private String failedOutside;

  private Worker(String list, String classPath) throws Exception {
    tests = Files.readString(Path.of(list)).split("\0");
    String[] entries = classPath.split(File.pathSeparator);
    ownClasses = new URL[entries.length];
    for (int at = 0; at < entries.length; at++) {
      ownClasses[at] = new File(entries[at]).toURI().toURL();
    }
    String libraries = System.getProperty("java.class.path");
    System.setProperty("java.class.path", classPath + File.pathSeparator + libraries);
    if (System.getProperty("java.io.tmpdir").equals("/tmp")) {
      System.setProperty("java.io.tmpdir", System.getenv().getOrDefault("TMPDIR", "/tmp"));
    }
  }

  public static void main(String[] arguments) throws Exception {
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    PrintStream answers = System.out;
    Worker worker = new Worker(arguments[0], arguments[1]);
    long largestHeap = Runtime.getRuntime().totalMemory() + MOST_GROWTH;
    boolean stays = true;
    for (String line; stays && (line = requests.readLine()) != null; ) {
      worker.serve(List.of(line.split("\t")));
      stays = Runtime.getRuntime().totalMemory() < largestHeap && comesToRest();
      String ending = (stays ? " stays" : " ends") + worker.failedOutside;
      answers.print("\nglasstest-done " + worker.status + ending + "\n");
      answers.flush();
    }
    Runtime.getRuntime().halt(0);
  }

  /** The first word says whether to stop at a failure, and the rest are the tests' numbers. */
  private void serve(List<String> words) throws Exception {
    boolean bail = words.get(0).equals("bail");
    List<String> numbers = words.subList(1, words.size());
    status = 0;
    failedOutside = "";
    // The first is the likeliest to fail.
    if (bail && numbers.size() > 1 && !driverOf(numbers.get(0)).canBail()) {
      runAfresh(numbers.subList(0, 1), true);
    }
    if (status == 0) {
      runAfresh(numbers, bail);
    }
  }

  private void runAfresh(List<String> numbers, boolean bail) throws Exception {
    Map<String, List<String>> byClass = new LinkedHashMap<>();
    for (String number : numbers) {
      driverOf(number);
      String[] test = test(number);
      byClass.computeIfAbsent(test[0] + test[1], it -> new ArrayList<>()).add(number);
    }
    restoreDefaults();
    try (URLClassLoader loader = new URLClassLoader(ownClasses)) {
      Thread thread = new Thread(THREADS, () -> runClasses(byClass.values(), bail), "main");
      thread.setContextClassLoader(loader);
      thread.start();
      thread.join();
    }
  }

  private void runClasses(Iterable<List<String>> classes, boolean bail) {
    for (List<String> numbers : classes) {
      List<String> ids = new ArrayList<>();
      numbers.forEach(number -> ids.add(test(number)[2]));
      Driver.Result result;
      try {
        result = driverOf(numbers.get(0)).run(test(numbers.get(0))[1], ids, bail);
      } catch (Throwable broken) {
        result = Driver.Result.UNCLEAR;
      }
      if (result != Driver.Result.PASSED) {
        status = result == Driver.Result.UNCLEAR ? -1 : 1;
        failedOutside += result == Driver.Result.FAILED_OUTSIDE ? " " + numbers.get(0) : "";
        if (bail) {
          return;
        }
      }
    }
  }

  private String[] test(String number) {
    return tests[Integer.parseInt(number)].split("\t", 3);
  }

  /** A driver is made outside any test, so that it keeps no class of the project's. */
  private Driver driverOf(String number) throws ReflectiveOperationException {
    String name = test(number)[0];
    if (!DRIVERS.containsKey(name)) {
      Class<?> type = Class.forName("glasstest.worker." + name);
      DRIVERS.put(name, (Driver) type.getDeclaredConstructor().newInstance());
    }
    return DRIVERS.get(name);
  }

  /** Of what tests often change in the JDK, and don't put back when they fail. */
  private void restoreDefaults() {
    System.setProperties((Properties) properties.clone());
    Locale.setDefault(locale);
    TimeZone.setDefault(zone);
    System.setIn(InputStream.nullInputStream());
    System.setOut(new PrintStream(OutputStream.nullOutputStream()));
    System.setErr(new PrintStream(OutputStream.nullOutputStream()));
  }

  /** A thread that a test has left running would be at work under the next mutant. */
  private static boolean comesToRest() throws InterruptedException {
    Thread[] threads = new Thread[THREADS.activeCount()];
    THREADS.enumerate(threads);
    for (Thread thread : threads) {
      if (thread != null && thread.getState() == Thread.State.RUNNABLE) {
        thread.join(MILLISECONDS_TO_REST);
        if (thread.getState() == Thread.State.RUNNABLE) {
          return false;
        }
      }
    }
    return true;
  }
}
