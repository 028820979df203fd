import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.apache.flume.Context;
import org.apache.flume.Event;
import org.apache.flume.interceptor.Interceptor;

/**
 * The logic of examples/filters/access-log-rust, as a Flume interceptor. It works on bytes, and allocates only each
 * new body. A line that does not parse is dropped. An instance serves one thread.
 */
public final class ParseAccessLog implements Interceptor {
  private static final byte[] IP = ascii("{\"ip\":\""), TIME = ascii("\",\"time\":\""),
      METHOD = ascii("\",\"method\":\""), PATH = ascii("\",\"path\":\""), STATUS = ascii("\",\"status\":"),
      BYTES = ascii(",\"bytes\":"), REFERER = ascii(",\"referer\":\""), AGENT = ascii("\",\"agent\":\""),
      END = ascii("\"}"), PROTOCOL = ascii(" HTTP/");

  /** Marks quotes, and the bytes that cannot go into a JSON string unseen. */
  private static final boolean[] SPECIAL = new boolean[256];

  static {
    for (int b = 0; b < 256; b++) SPECIAL[b] = b < ' ' || b >= 0x80 || b == '"' || b == '\\';
  }

  private byte[] line, out = new byte[0];
  private int size;
  /** Whether every field so far can be copied as it is. */
  private boolean plain;

  @Override
  public Event intercept(Event event) {
    line = event.getBody();
    if (out.length < 6 * line.length + 128) out = new byte[6 * line.length + 128];
    if (!parse()) return null;
    event.setBody(Arrays.copyOf(out, size));
    return event;
  }

  @Override
  public List<Event> intercept(List<Event> events) {
    events.removeIf(event -> intercept(event) == null);
    return events;
  }

  /** Each variable is where a part ends. Once one is missing, the later ones are past the end of the line. */
  private boolean parse() {
    size = 0;
    plain = true;
    int ip = find(' ', 0), open = find('[', ip), time = find(']', open);
    int request = quoted(time + 1), method = find(' ', time + 3);
    int status = number(request + 1);
    boolean noBytes = is(status, ' ') && is(status + 1, '-');
    int bytes = noBytes ? status + 2 : number(status);
    int referer = quoted(bytes), agent = quoted(referer + 1);
    if (ip == 0 || method >= request || agent >= line.length) return false;

    text(IP, 0, ip, false);
    text(TIME, open + 1, time, false);
    text(METHOD, time + 3, method, true);
    text(PATH, method + 1, withoutProtocol(method + 1, request), true);
    digits(STATUS, request + 2, status);
    digits(BYTES, status + 1, bytes);
    if (noBytes) out[size - 1] = '0';
    text(REFERER, bytes + 2, referer, true);
    text(AGENT, referer + 3, agent, true);
    put(END, 0, END.length);
    return true;
  }

  private boolean is(int at, char c) {
    return at < line.length && line[at] == c;
  }

  private int find(char c, int at) {
    byte[] line = this.line;
    for (; at < line.length; at++) {
      if (line[at] == c) return at;
      if (SPECIAL[line[at] & 0xff]) plain = false;
    }
    return line.length;
  }

  /** Reads a space and a quoted field, and returns the place of the closing quote. */
  private int quoted(int at) {
    byte[] line = this.line;
    if (!is(at, ' ') || !is(at + 1, '"')) return line.length;
    for (at += 2; (at = special(at)) < line.length; at += line[at] == '\\' ? 2 : 1) {
      if (line[at] == '"') return at;
      plain = false;
    }
    return line.length;
  }

  private int special(int at) {
    byte[] line = this.line;
    for (; at < line.length; at++) if (SPECIAL[line[at] & 0xff]) return at;
    return line.length;
  }

  /** Reads a space and a number. */
  private int number(int at) {
    int end = at + 1;
    while (end < line.length && line[end] >= '0' && line[end] <= '9') end++;
    return is(at, ' ') && end > at + 1 ? end : line.length;
  }

  private int withoutProtocol(int from, int to) {
    int at = to - PROTOCOL.length - (line[to - 2] == '.' ? 3 : 1);
    return at >= from && Arrays.equals(line, at, at + PROTOCOL.length, PROTOCOL, 0, PROTOCOL.length) ? at : to;
  }

  private void digits(byte[] key, int from, int to) {
    while (to - from > 1 && line[from] == '0') from++;
    put(key, 0, key.length);
    put(line, from, to);
  }

  private void text(byte[] key, int from, int to, boolean wasQuoted) {
    put(key, 0, key.length);
    if (plain) put(line, from, to);
    else escaped(new String(line, from, to - from, StandardCharsets.UTF_8), wasQuoted);
  }

  private void escaped(String field, boolean wasQuoted) {
    if (wasQuoted) field = field.replaceAll("\\\\([\"\\\\])", "$1");
    for (byte b : field.getBytes(StandardCharsets.UTF_8)) {
      int named = "\"\\\n\r\t".indexOf(b);
      if (named >= 0) put(ascii("\\" + "\"\\nrt".charAt(named)), 0, 2);
      else if (b >= 0 && b < ' ') put(ascii(String.format("\\u%04x", b)), 0, 6);
      else out[size++] = b;
    }
  }

  private void put(byte[] bytes, int from, int to) {
    System.arraycopy(bytes, from, out, size, to - from);
    size += to - from;
  }

  private static byte[] ascii(String text) {
    return text.getBytes(StandardCharsets.US_ASCII);
  }

  @Override
  public void initialize() {}

  @Override
  public void close() {}

  public static final class Builder implements Interceptor.Builder {
    @Override
    public Interceptor build() {
      return new ParseAccessLog();
    }

    @Override
    public void configure(Context context) {}
  }
}
