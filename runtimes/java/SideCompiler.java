import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.IntersectionType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticListener;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/**
 * Compiles probed sources as if they stood where the originals do.
 *
 * <p>Each line of its input is the URI of a request, which is separated by NULs: the encoding, the
 * number of javac's options, those options, then for each source its URI, the file with its own
 * text and the file with the text to compile. It prints each error as the source's number, the
 * line, the first and the last byte and the message, with tabs between; and then "done" and whether
 * it compiled.
 */
public final class SideCompiler {
  /**
   * Stands in each lambda whose body is an expression that may be void, and has its number in the
   * file.
   */
  private static final Pattern DOUBTFUL_RETURN = Pattern.compile("return/\\*glasstest:(\\d+)\\*/");

  private static final class Source extends SimpleJavaFileObject {
    String text;

    Source(URI uri, String text) {
      super(uri, Kind.SOURCE);
      this.text = text;
    }

    @Override
    public CharSequence getCharContent(boolean ignoreEncodingErrors) {
      return text;
    }
  }

  private SideCompiler() {}

  public static void main(String[] arguments) throws IOException {
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String request; (request = requests.readLine()) != null; ) {
      boolean compiled = false;
      try {
        compiled = compile(List.of(Files.readString(Path.of(URI.create(request))).split("\0")));
      } catch (RuntimeException failure) {
        print("null\t0\t0\t0", String.valueOf(failure));
      }
      print("\ndone", String.valueOf(compiled));
      System.out.flush();
    }
    System.exit(0);
  }

  private static boolean compile(List<String> words) throws IOException {
    Charset encoding =
        words.get(0).isEmpty() ? Charset.defaultCharset() : Charset.forName(words.get(0));
    int firstSource = 2 + Integer.parseInt(words.get(1));
    List<String> options = words.subList(2, firstSource);
    List<Source> sources = new ArrayList<>();
    List<Source> doubtful = new ArrayList<>();
    Map<URI, Integer> numbers = new HashMap<>();
    for (int at = firstSource; at < words.size(); at += 3) {
      Source source = new Source(URI.create(words.get(at)), read(words.get(at + 2), encoding));
      numbers.put(source.toUri(), sources.size());
      sources.add(source);
      if (DOUBTFUL_RETURN.matcher(source.text).find()) {
        doubtful.add(new Source(source.toUri(), read(words.get(at + 1), encoding)));
      }
    }

    if (!doubtful.isEmpty()) {
      voidLambdas(task(options, doubtful, diagnostic -> {}))
          .forEach(
              (uri, voids) -> {
                Source source = sources.get(numbers.get(uri));
                source.text =
                    DOUBTFUL_RETURN
                        .matcher(source.text)
                        .replaceAll(
                            it ->
                                voids.contains(it.group(1))
                                    ? " ".repeat(it.group().length())
                                    : "$0");
              });
    }
    return task(options, sources, it -> print(it, numbers, sources, encoding)).call();
  }

  private static String read(String file, Charset encoding) throws IOException {
    return new String(Files.readAllBytes(Path.of(file)), encoding);
  }

  private static JavacTask task(
      List<String> options, List<Source> sources, DiagnosticListener<JavaFileObject> listener) {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    return (JavacTask)
        compiler.getTask(Writer.nullWriter(), null, listener, options, null, sources);
  }

  private static void print(
      Diagnostic<? extends JavaFileObject> diagnostic,
      Map<URI, Integer> numbers,
      List<Source> sources,
      Charset encoding) {
    if (diagnostic.getKind() == Diagnostic.Kind.ERROR) {
      Integer source =
          diagnostic.getSource() == null ? null : numbers.get(diagnostic.getSource().toUri());
      String text = source == null ? "" : sources.get(source).text;
      String place = source + "\t" + diagnostic.getLineNumber();
      for (long position : new long[] {diagnostic.getPosition(), diagnostic.getEndPosition()}) {
        int end = (int) Math.min(text.length(), Math.max(position, diagnostic.getPosition()));
        place += "\t" + text.substring(0, Math.max(0, end)).getBytes(encoding).length;
      }
      print(place, diagnostic.getMessage(Locale.ROOT));
    }
  }

  private static void print(String fields, String message) {
    System.out.writeBytes((fields + "\t" + message.replaceAll("\\s+", " ") + "\n").getBytes(UTF_8));
  }

  /** For each source, the numbers of the lambdas that return nothing. */
  private static Map<URI, Set<String>> voidLambdas(JavacTask task) throws IOException {
    Trees trees = Trees.instance(task);
    Map<URI, List<TreePath>> lambdas = new HashMap<>();
    // They are numbered before Lombok can add any.
    for (CompilationUnitTree unit : task.parse()) {
      List<TreePath> found = new ArrayList<>();
      new TreePathScanner<Void, Void>() {
        @Override
        public Void visitLambdaExpression(LambdaExpressionTree lambda, Void nothing) {
          found.add(getCurrentPath());
          return super.visitLambdaExpression(lambda, nothing);
        }
      }.scan(unit, null);
      found.sort(
          Comparator.comparing(
              it -> trees.getSourcePositions().getStartPosition(unit, it.getLeaf())));
      lambdas.put(unit.getSourceFile().toUri(), found);
    }
    task.analyze();
    Map<URI, Set<String>> voids = new HashMap<>();
    lambdas.forEach(
        (uri, found) -> {
          voids.put(uri, new HashSet<>());
          for (int number = 0; number < found.size(); number++) {
            if (returnsNothing(task, trees.getTypeMirror(found.get(number)))) {
              voids.get(uri).add(Integer.toString(number));
            }
          }
        });
    return voids;
  }

  private static boolean returnsNothing(JavacTask task, TypeMirror functional) {
    if (functional == null || functional.getKind() != TypeKind.DECLARED) {
      return functional instanceof IntersectionType
          && ((IntersectionType) functional)
              .getBounds().stream().anyMatch(it -> returnsNothing(task, it));
    }
    TypeElement type = (TypeElement) ((DeclaredType) functional).asElement();
    List<ExecutableElement> methods =
        ElementFilter.methodsIn(task.getElements().getAllMembers(type));
    return methods.stream()
        .filter(
            it ->
                it.getModifiers().contains(Modifier.ABSTRACT)
                    && it.getReturnType().getKind() == TypeKind.VOID)
        .anyMatch(
            it ->
                methods.stream()
                    .noneMatch(
                        other ->
                            other.isDefault() && task.getElements().overrides(other, it, type)));
  }
}
