package glasstest;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Reads the objects of tools that the runtime is not compiled against. Whatever can't be read is
 * null.
 */
final class Reflection {
  private static final ClassValue<Map<String, Method>> METHODS =
      new ClassValue<>() {
        @Override
        protected Map<String, Method> computeValue(Class<?> type) {
          return new ConcurrentHashMap<>();
        }
      };

  private Reflection() {}

  /** Calls methods without parameters, each on the result of the one before. */
  static Object call(Object target, String... names) {
    try {
      for (String name : names) {
        Method method = target == null ? null : METHODS.get(target.getClass()).get(name);
        if (method == null && target != null && (method = find(target.getClass(), name)) != null) {
          METHODS.get(target.getClass()).put(name, method);
        }
        target = method == null ? null : method.invoke(target);
      }
      return target;
    } catch (ReflectiveOperationException | RuntimeException | LinkageError unreadable) {
      return null;
    }
  }

  /** In a named module, only a supertype's declaration may be open to us. */
  private static Method find(Class<?> type, String name) {
    if (type == null) {
      return null;
    }
    for (Method method : type.getDeclaredMethods()) {
      if (method.getName().equals(name)
          && method.getParameterCount() == 0
          && method.trySetAccessible()) {
        return method;
      }
    }
    Method inherited = find(type.getSuperclass(), name);
    for (Class<?> implemented : type.getInterfaces()) {
      inherited = inherited == null ? find(implemented, name) : inherited;
    }
    return inherited;
  }

  static Object field(Object target, String name) {
    try {
      return findField(target, name).get(target);
    } catch (ReflectiveOperationException unreadable) {
      return null;
    }
  }

  /** Returns whether it could. */
  static boolean set(Object target, String name, Object value) {
    try {
      findField(target, name).set(target, value);
      return true;
    } catch (ReflectiveOperationException unwritable) {
      return false;
    }
  }

  private static Field findField(Object target, String name) throws NoSuchFieldException {
    for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
      try {
        Field field = type.getDeclaredField(name);
        field.trySetAccessible();
        return field;
      } catch (NoSuchFieldException notHere) {
        continue;
      }
    }
    throw new NoSuchFieldException(name);
  }
}
