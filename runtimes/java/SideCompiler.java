import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.io.IOException;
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
 * <p>Its input is separated by NULs: the encoding, the number of javac's options, those options,
 * then for each source its URI, the file with its own text and the file with the text to compile.
 * It prints each error as the source's number, the line and the message, with tabs between.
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
    List<String> words = List.of(new String(System.in.readAllBytes(), UTF_8).split("\0"));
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
                        .replaceAll(it -> voids.contains(it.group(1)) ? "" : "return");
              });
    }
    boolean compiled = task(options, sources, diagnostic -> print(diagnostic, numbers)).call();
    System.out.flush();
    System.exit(compiled ? 0 : 1);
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
      Diagnostic<? extends JavaFileObject> diagnostic, Map<URI, Integer> numbers) {
    if (diagnostic.getKind() == Diagnostic.Kind.ERROR) {
      Integer source =
          diagnostic.getSource() == null ? null : numbers.get(diagnostic.getSource().toUri());
      String message = diagnostic.getMessage(Locale.ROOT).replaceAll("\\s+", " ");
      System.out.writeBytes(
          (source + "\t" + diagnostic.getLineNumber() + "\t" + message + "\n").getBytes(UTF_8));
    }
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
