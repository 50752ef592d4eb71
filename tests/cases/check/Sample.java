import java.io.Reader;
import java.util.List;

class Sample {
  int overwritten(int a) {
    int total = a * 2; // finds overwritten-value total
    total = a + 1;
    return total;
  }

  void unused(int a) {
    int extra = a + 1; // finds unused-value extra
  }

  int undefined(int a) {
    int sum;
    int result;
    if (a > 0) {
      result = sum; // finds undefined-use sum
    }
    return result; // notes undefined-use result
  }

  int unreachable(int a) {
    if (false) {
      a++; // finds unreachable-code
    }
    if (a > 0) {
      System.exit(1);
      System.out.println(a); // finds unreachable-code
    }
    return a;
  }

  int idioms(int a, List<String> items, Reader source) {
    int result = -1;
    result = a;
    int seen = result;
    items.forEach(item -> System.out.println(seen));
    for (String item : items) {
      a++;
    }
    @SuppressWarnings("unused")
    int quiet = a;
    try (Reader guard = source) {
      return a;
    } catch (Exception error) {
      System.exit(1);
      return 0;
    }
  }
}
