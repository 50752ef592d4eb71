package glasstest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import jdk.internal.misc.VM;

/**
 * In a recording for mutation, writes down how this JVM was started and which tests it runs.
 *
 * <p>Each field is a letter, a text and a NUL: the JDK (H), the folder (D), an option (A), a
 * property (P), a variable (E), part of the class path (C), and for each test its name (N) and how
 * to select it (S).
 */
final class Roster {
  static final boolean IS_WANTED =
      Files.exists(Builds.runFolder().resolveSibling("mutation"))
          && !Files.exists(Builds.runFolder().resolveSibling("switched"))
          && System.getenv("GLASSTEST_SERVED") == null;

  /** A build tool may keep these off the tests' own class path. */
  private static final List<String> PLATFORM =
      List.of(
          "org.junit.platform.launcher.Launcher",
          "org.junit.platform.engine.TestEngine",
          "org.junit.platform.commons.JUnitException",
          "org.opentest4j.TestAbortedException");

  private static final Set<Object> SEEN = new HashSet<>();
  private static OutputStream file;

  private Roster() {}

  /** The last is any object of the framework's. */
  static synchronized void add(
      String name, String framework, Object className, Object id, Object witness) {
    StringBuilder fields = new StringBuilder();
    String selector = framework + "\t" + className + "\t" + id;
    try {
      if (file == null) {
        Path folder = Files.createDirectories(Builds.runFolder().resolve("rosters"));
        String started = System.currentTimeMillis() + "-" + ProcessHandle.current().pid();
        file = new FileOutputStream(folder.resolve(started).toFile());
        describeJvm(fields, String.valueOf(className));
      }
      if (SEEN.add(witness.getClass())) {
        addLibraries(fields, witness.getClass());
      }
      if (SEEN.add(selector)) {
        add(fields, 'N', name);
        add(fields, 'S', selector);
      }
      file.write(fields.toString().getBytes(UTF_8));
    } catch (IOException runHasEnded) {
      return;
    }
  }

  private static void add(StringBuilder fields, char letter, String text) {
    fields.append(letter).append(text.replace('\0', ' ')).append('\0');
  }

  private static void describeJvm(StringBuilder fields, String testClass) {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    add(fields, 'H', System.getProperty("java.home"));
    add(fields, 'D', System.getProperty("user.dir"));
    add(fields, 'C', new String(Agent.classPath(loader), UTF_8));
    // Surefire turns assertions on through the class loader.
    Class<?> test = find(testClass, loader);
    add(fields, 'A', test != null && test.desiredAssertionStatus() ? "-ea" : "-da");
    for (String option : VM.getRuntimeArguments()) {
      add(fields, 'A', option);
    }
    for (String name : System.getProperties().stringPropertyNames()) {
      add(fields, 'P', name + "=" + System.getProperty(name));
    }
    for (String name : System.getenv().keySet()) {
      add(fields, 'E', name + "=" + System.getenv(name));
    }
  }

  private static void addLibraries(StringBuilder fields, Class<?> witness) {
    addLibrary(fields, witness);
    for (String name : PLATFORM) {
      addLibrary(fields, find(name, witness.getClassLoader()));
    }
  }

  private static void addLibrary(StringBuilder fields, Class<?> type) {
    CodeSource source = type == null ? null : type.getProtectionDomain().getCodeSource();
    if (source != null) {
      add(fields, 'C', Agent.pathOf(source.getLocation()));
    }
  }

  private static Class<?> find(String name, ClassLoader loader) {
    try {
      return Class.forName(name, false, loader);
    } catch (ClassNotFoundException | LinkageError notThere) {
      return null;
    }
  }
}
