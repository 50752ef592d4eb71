package glasstest;

import static glasstest.Reflection.call;
import static glasstest.Reflection.field;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What build tools, and the JDK as it starts a process, are made to call. */
public final class Builds {
  private static final String SHELL_WORD = "(?:'[^']*'|\"[^\"]*\"|\\\\.|[^\\s'\"\\\\;&|])++";

  /** The line with which Maven's plug-ins start a program. */
  private static final Pattern SHELL_LINE =
      Pattern.compile("(?:cd " + SHELL_WORD + " && )?(" + SHELL_WORD + ")");

  private Builds() {}

  /**
   * Adds the agent to a command that starts a JVM, unless that is a daemon, which would outlive the
   * run.
   */
  public static String[] command(String[] words) {
    for (String word : words) {
      if (word.startsWith("org.") && word.endsWith("Daemon")) {
        return words;
      }
    }
    if (isJava(words[0])) {
      return inserted(words, 1, agentOption());
    }
    if (words.length == 3 && words[0].endsWith("sh") && words[1].equals("-c")) {
      Matcher start = SHELL_LINE.matcher(words[2]);
      if (start.lookingAt() && isJava(start.group(1).replaceAll("['\"]", ""))) {
        String option = " '" + agentOption().replace("'", "'\\''") + "'";
        return new String[] {
          words[0], words[1], start.group() + option + words[2].substring(start.end())
        };
      }
    }
    return words;
  }

  /** The daemon learns of the run from a script that is given for this build alone. */
  public static String[] gradle(String[] arguments) {
    String script = runFolder().resolve("init.gradle").toString();
    return inserted(arguments, 0, "--init-script", script, "-Pglasstest.agent=" + agentOption());
  }

  /** Records how a module is compiled, whether or not it is up to date. */
  public static void mavenCompiles(Object mojo) {
    boolean tests = mojo.getClass().getSimpleName().startsWith("Test");
    Object project = field(mojo, "project");
    List<String> words = new ArrayList<>(List.of(String.valueOf(call(project, "getBasedir"))));
    option(words, "-d", call(mojo, "getOutputDirectory"));
    option(
        words,
        "-cp",
        call(project, tests ? "getTestClasspathElements" : "getCompileClasspathElements"));
    option(words, "-processorpath", call(mojo, "resolveProcessorPathEntries"));
    option(words, "-encoding", field(mojo, "encoding"));
    option(words, "--release", call(mojo, "getRelease"));
    words.addAll(strings(field(mojo, "compilerArgs")));
    write("builds/maven-" + System.nanoTime(), String.join("\0", words) + "\0");
  }

  /**
   * JaCoCo would not recognise the twins: it would report that nothing ran, and fail its checks.
   */
  public static void jacocoRuns(Object mojo) {
    if (Boolean.FALSE.equals(field(mojo, "skip")) && Reflection.set(mojo, "skip", true)) {
      write("jacoco", "");
    }
  }

  private static void write(String file, String text) {
    try {
      Files.write(runFolder().resolve(file), text.getBytes(UTF_8));
    } catch (IOException runHasEnded) {
      return;
    }
  }

  private static void option(List<String> words, String name, Object value) {
    String text =
        value instanceof Iterable
            ? String.join(File.pathSeparator, strings(value))
            : String.valueOf(value);
    if (value != null && !text.isEmpty()) {
      words.addAll(List.of(name, text));
    }
  }

  private static List<String> strings(Object items) {
    List<String> strings = new ArrayList<>();
    for (Object item : items instanceof Iterable ? (Iterable<?>) items : List.of()) {
      strings.add(String.valueOf(item));
    }
    return strings;
  }

  private static boolean isJava(String program) {
    return program.equals("java") || program.endsWith("/java");
  }

  private static String[] inserted(String[] words, int at, String... more) {
    List<String> all = new ArrayList<>(Arrays.asList(words));
    all.addAll(at, List.of(more));
    return all.toArray(new String[0]);
  }

  private static String agentOption() {
    return "-agentpath:"
        + new String(Agent.libraryPath(), UTF_8)
        + "="
        + new String(Agent.lanePath(), UTF_8);
  }

  static Path runFolder() {
    return Path.of(new String(Agent.lanePath(), UTF_8)).resolveSibling("java");
  }
}
