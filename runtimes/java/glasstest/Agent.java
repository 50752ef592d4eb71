package glasstest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.StringJoiner;

/**
 * The meeting point with the native agent, which calls the methods here while a class is loading.
 */
final class Agent {
  private Agent() {}

  /**
   * Logs a test's end, or with no outcome its start, in the lane at this distance from the main
   * one.
   */
  static native void boundary(long lane, char outcome, byte[] name);

  /** Gives the distance of a new lane from the main one, or 0 if there can be none. */
  static native long openLane();

  static native long laneAddress();

  static native byte[] lanePath();

  static native byte[] libraryPath();

  static native void finish(long address, long[] counts, int length);

  static native int openTrace();

  static native void trace(int call, long address);

  /**
   * The folder or file that a class comes from; empty if unknown. Throws if its loader can't see
   * the probes.
   */
  static byte[] location(ClassLoader loader, ProtectionDomain domain)
      throws ClassNotFoundException {
    Class.forName(Probe.class.getName(), true, loader);
    CodeSource source = domain == null ? null : domain.getCodeSource();
    return pathOf(source == null ? null : source.getLocation()).getBytes(UTF_8);
  }

  static byte[] classPath(ClassLoader loader) {
    StringJoiner entries = new StringJoiner(File.pathSeparator);
    if (loader instanceof URLClassLoader) {
      for (URL url : ((URLClassLoader) loader).getURLs()) {
        entries.add(pathOf(url));
      }
    }
    for (String name :
        new String[] {"surefire.test.class.path", "java.class.path", "jdk.module.path"}) {
      entries.add(System.getProperty(name, ""));
    }
    return entries.toString().getBytes(UTF_8);
  }

  static String pathOf(URL url) {
    if (url == null || !url.getProtocol().equals("file")) {
      return "";
    }
    try {
      String path = new URI(url.toString()).getPath();
      return path == null ? url.getPath() : path;
    } catch (URISyntaxException notEncoded) {
      return url.getPath();
    }
  }
}
