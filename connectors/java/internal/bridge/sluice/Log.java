package sluice;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UnsupportedEncodingException;
import java.lang.reflect.InvocationTargetException;

/** Takes System.out and System.err, and passes each line on to the agent with the number of the plugin that wrote it. */
final class Log extends OutputStream {
  private static final int MAX_LINE = 2048;
  private static final int MAX_CAUSES = 4;
  /** A thread belongs to the plugin that started it. */
  private static final InheritableThreadLocal<Integer> PLUGIN = new InheritableThreadLocal<>();

  private final PrintStream agent = System.err;
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();

  static void install() throws UnsupportedEncodingException {
    PrintStream stream = new PrintStream(new Log(), false, "UTF-8");
    System.setOut(stream);
    System.setErr(stream);
  }

  static void attribute(int plugin) {
    PLUGIN.set(plugin);
  }

  static void warn(String text) {
    System.err.println("WARN " + text);
  }

  /** Returns an exception and its causes in one line, with the place where the last of them arose. */
  static String describe(Throwable t) {
    if (t instanceof InvocationTargetException) {
      t = t.getCause();
    }
    StringBuilder text = new StringBuilder(shorten(t.toString()));
    for (int i = 0; i < MAX_CAUSES && t.getCause() != null; i++) {
      t = t.getCause();
      if (text.indexOf(t.toString()) < 0) {
        text.append(", caused by ").append(shorten(t.toString()));
      }
    }
    for (StackTraceElement frame : t.getStackTrace()) {
      if (!frame.getClassName().matches("(java|javax|jdk|sun|sluice)\\..*")) {
        return text + ", at " + frame;
      }
    }
    return text.toString();
  }

  private static String shorten(String text) {
    return text.length() <= MAX_LINE / MAX_CAUSES ? text : text.substring(0, MAX_LINE / MAX_CAUSES) + "...";
  }

  @Override
  public void write(int b) {
    if (line.size() == 0) {
      Integer plugin = PLUGIN.get();
      byte[] mark = ("@" + (plugin == null ? 0 : plugin) + " ").getBytes(UTF_8);
      line.write(mark, 0, mark.length);
    }
    if (line.size() < MAX_LINE || b == '\n') {
      line.write(b);
    }
    if (b == '\n') {
      agent.write(line.toByteArray(), 0, line.size());
      line.reset();
    }
  }
}
