import java.io.BufferedReader;
import java.io.FileReader;
import java.io.FileWriter;
import java.io.Writer;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;

/**
 * Calls methods on request. docs/architecture.md gives the protocol.
 *
 * <p>Each method is named by three arguments: its class, its name and parameter types as in {@code
 * max(int,int)}, and the class of its precondition or nothing.
 */
final class GlasstestCaller {
  private static final int MOST_ITEMS = 200;
  private static final int DEEPEST = 8;

  private GlasstestCaller() {}

  public static void main(String[] words) throws Exception {
    List<Method> methods = new ArrayList<>();
    List<Method> preconditions = new ArrayList<>();
    for (int at = 0; at < words.length; at += 3) {
      methods.add(find(Class.forName(words[at]).getDeclaredMethods(), words[at + 1]));
      preconditions.add(
          words[at + 2].isEmpty() ? null : Class.forName(words[at + 2]).getDeclaredMethods()[0]);
    }
    String folder = System.getenv("GLASSTEST_CALLS");
    try (BufferedReader requests = new BufferedReader(new FileReader(folder + "/requests"));
        Writer replies = new FileWriter(folder + "/replies")) {
      for (String reply = "ready"; ; ) {
        System.out.flush();
        replies.append(reply).append('\n').flush();
        Iterator<String> request = Arrays.asList(requests.readLine().split(" ")).iterator();
        int at = Integer.parseInt(request.next());
        reply = answer(methods.get(at), preconditions.get(at), request);
      }
    }
  }

  private static <T extends Executable> T find(T[] candidates, String wanted) {
    for (T candidate : candidates) {
      List<String> types = new ArrayList<>();
      for (Class<?> type : candidate.getParameterTypes()) {
        types.add(type.getSimpleName());
      }
      String name = candidate instanceof Method ? candidate.getName() : "";
      if (!candidate.isSynthetic() && wanted.equals(name + "(" + String.join(",", types) + ")")) {
        candidate.setAccessible(true);
        return candidate;
      }
    }
    throw new IllegalArgumentException("there is no " + wanted);
  }

  private static String answer(Method method, Method precondition, Iterator<String> words)
      throws IllegalAccessException {
    List<Type> types = new ArrayList<>(Arrays.asList(method.getGenericParameterTypes()));
    int first = Modifier.isStatic(method.getModifiers()) ? 0 : 1;
    if (first == 1) {
      types.add(0, method.getDeclaringClass());
    }
    Object[] given = new Object[types.size()];
    List<String> before = new ArrayList<>();
    words.next();
    try {
      for (int at = 0; at < given.length; at++) {
        given[at] = read(words, types.get(at));
        before.add(write(given[at], 0));
      }
      if (precondition != null) {
        precondition.setAccessible(true);
        if (!(Boolean) precondition.invoke(null, given)) {
          return "rejected";
        }
      }
    } catch (ReflectiveOperationException refused) {
      return "rejected";
    }
    StringBuilder reply = new StringBuilder();
    try {
      Object[] arguments = Arrays.copyOfRange(given, first, given.length);
      Object result = method.invoke(first == 0 ? null : given[0], arguments);
      reply.append("returned ").append(write(result, 0));
    } catch (InvocationTargetException failure) {
      Class<?> kind = failure.getCause().getClass();
      while (kind.getCanonicalName() == null || Modifier.isPrivate(kind.getModifiers())) {
        kind = kind.getSuperclass();
      }
      String message = failure.getCause().getMessage();
      reply.append("raised ").append(text(kind.getCanonicalName())).append(' ');
      reply.append(text(message == null ? "" : message));
    }
    for (int at = 0; at < given.length; at++) {
      String now = write(given[at], 0);
      if (!now.equals(before.get(at))) {
        reply.append(" i").append(at).append(' ').append(now);
      }
    }
    return reply.toString();
  }

  private static Object read(Iterator<String> words, Type type)
      throws ReflectiveOperationException {
    String word = words.next();
    String rest = word.substring(1);
    Class<?> kind = type instanceof Class<?> plain ? plain : List.class;
    switch (word.charAt(0)) {
      case 'b':
        return rest.equals("1");
      case 'c':
        return (char) Integer.parseInt(rest);
      case 'i':
        return narrowed(Long.parseLong(rest), kind);
      case 'd':
        return narrowed(Double.longBitsToDouble(Long.parseUnsignedLong(rest)), kind);
      case 's':
        return new String(HexFormat.of().parseHex(rest), StandardCharsets.UTF_8);
      case 'l':
        return readList(words, type, Integer.parseInt(rest));
      case 't':
        words.next();
        words.next();
        String name = (String) read(words, String.class);
        var constant = kind.getDeclaredField(name.substring(name.lastIndexOf('.') + 1));
        constant.setAccessible(true);
        return constant.get(null);
      case 'r':
        String maker = (String) read(words, String.class);
        Constructor<?> constructor =
            find(kind.getDeclaredConstructors(), maker.substring(maker.indexOf('(')));
        List<Object> fields = new ArrayList<>();
        for (Type field : constructor.getGenericParameterTypes()) {
          words.next();
          fields.add(read(words, field));
        }
        return constructor.newInstance(fields.toArray());
      default:
        return null;
    }
  }

  private static Object readList(Iterator<String> words, Type type, int length)
      throws ReflectiveOperationException {
    if (type instanceof ParameterizedType generic) {
      List<Object> list = new ArrayList<>();
      while (list.size() < length) {
        list.add(read(words, generic.getActualTypeArguments()[0]));
      }
      return list;
    }
    Class<?> item = ((Class<?>) type).getComponentType();
    Object array = Array.newInstance(item, length);
    for (int at = 0; at < length; at++) {
      Array.set(array, at, read(words, item));
    }
    return array;
  }

  private static Object narrowed(Number number, Class<?> kind) {
    return switch (kind.getSimpleName().toLowerCase(Locale.ROOT)) {
      case "byte" -> (Object) number.byteValue();
      case "short" -> (Object) number.shortValue();
      case "int", "integer" -> (Object) number.intValue();
      case "float" -> (Object) number.floatValue();
      default -> number;
    };
  }

  private static String text(String value) {
    return "s" + HexFormat.of().formatHex(value.getBytes(StandardCharsets.UTF_8));
  }

  private static String tagged(String tag, String list) {
    return "t " + text(tag) + " " + list;
  }

  private static String write(Object value, int depth) {
    if (value == null) {
      return "n";
    } else if (value instanceof Boolean truth) {
      return truth ? "b1" : "b0";
    } else if (value instanceof Character unit) {
      return Character.isSurrogate(unit) ? tagged("char", "l1 i" + (int) unit) : "c" + (int) unit;
    } else if (value instanceof Integer) {
      return "i" + value;
    } else if (value instanceof Long || value instanceof Short || value instanceof Byte) {
      return tagged(value.getClass().getSimpleName().toLowerCase(Locale.ROOT), "l1 i" + value);
    } else if (value instanceof Double || value instanceof Float) {
      long bits = Double.doubleToLongBits(((Number) value).doubleValue());
      String number = "d" + Long.toUnsignedString(bits);
      return value instanceof Float ? tagged("float", "l1 " + number) : number;
    } else if (value instanceof String string && isPrintable(string)) {
      return text(string);
    } else if (value instanceof Enum<?> member
        && !Modifier.isPrivate(member.getDeclaringClass().getModifiers())) {
      String name = member.getDeclaringClass().getCanonicalName() + "." + member.name();
      return tagged("member", "l1 " + text(name));
    }
    boolean isArray = value.getClass().isArray();
    int length = isArray ? Array.getLength(value) : value instanceof List<?> it ? it.size() : -1;
    if (length >= 0 && length <= MOST_ITEMS && depth < DEEPEST) {
      StringBuilder list = new StringBuilder("l" + length);
      for (int at = 0; at < length; at++) {
        Object item = isArray ? Array.get(value, at) : ((List<?>) value).get(at);
        list.append(' ').append(write(item, depth + 1));
      }
      String items = list.toString();
      return isArray ? tagged(String.valueOf(value.getClass().getCanonicalName()), items) : items;
    }
    String shown = shown(value);
    boolean lasts = isPrintable(shown) && !shown.matches("(?s).*@\\p{XDigit}{4}.*");
    return "o " + text(value.getClass().getSimpleName()) + " " + text(lasts ? shown : "");
  }

  private static String shown(Object value) {
    try {
      return String.valueOf(value.toString());
    } catch (RuntimeException failure) {
      return "";
    }
  }

  private static boolean isPrintable(String text) {
    return text.length() <= 10 * MOST_ITEMS && StandardCharsets.UTF_8.newEncoder().canEncode(text);
  }
}
