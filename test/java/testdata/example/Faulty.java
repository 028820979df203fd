package example;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flume.Event;
import org.apache.flume.event.EventBuilder;
import org.apache.flume.instrumentation.SourceCounter;
import org.slf4j.LoggerFactory;

/** An interceptor that drops duplicates, and otherwise does what each body says. */
public final class Faulty extends Interceptors.Base {
  private final Set<String> seen = new HashSet<>();
  private final List<long[]> hoard = new ArrayList<>();

  @Override
  public void initialize() {
    System.out.println("initialized on Java " + System.getProperty("java.version"));
  }

  @Override
  public void close() {
    LoggerFactory.getLogger(Faulty.class).warn("closed");
  }

  @Override
  public List<Event> intercept(List<Event> events) {
    List<Event> out = new ArrayList<>();
    for (Event event : events) {
      String text = text(event);
      misbehave(text);
      if (text.equals("drop") || !seen.add(text)) {
        continue;
      }
      event.getHeaders().put("seen", "yes");
      out.add(event);
      if (text.equals("add")) {
        out.add(EventBuilder.withBody("added", UTF_8));
      } else if (text.equals("reverse")) {
        Collections.reverse(out);
      }
    }
    return out;
  }

  private void misbehave(String text) {
    switch (text) {
      case "throw":
        throw new IllegalArgumentException("cannot parse " + text);
      case "exit":
        Runtime.getRuntime().halt(7);
        break;
      case "hang":
        while (new File("hang").delete()) {
          java.util.concurrent.locks.LockSupport.parkNanos(Long.MAX_VALUE);
        }
        break;
      case "hoard":
        for (boolean hoards = new File("hoard").delete(); hoards; ) {
          hoard.add(new long[1 << 20]);
        }
        break;
      case "count":
        SourceCounter counter = new SourceCounter("own");
        counter.start();
        counter.addToEventReceivedCount(42);
        break;
      default:
    }
  }
}
