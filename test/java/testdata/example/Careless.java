package example;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.apache.flume.ChannelException;
import org.apache.flume.Event;
import org.apache.flume.EventDrivenSource;
import org.apache.flume.event.EventBuilder;
import org.apache.flume.source.AbstractSource;

/** Plugins with mistakes that are common, and that do little harm in Flume. */
public final class Careless {
  /** Removes duplicates through a static field. */
  public static final class Unique extends Interceptors.Base {
    private static final Set<String> SEEN = new HashSet<>();

    @Override
    public List<Event> intercept(List<Event> events) {
      for (Iterator<Event> each = events.iterator(); each.hasNext(); ) {
        String text = text(each.next());
        if (text.equals("throw")) {
          throw new IllegalArgumentException("cannot parse " + text);
        }
        if (text.equals("drop") || !SEEN.add(text)) {
          each.remove();
        }
      }
      return events;
    }
  }

  /** Has only the method for lists, returns null for an empty one, and relies on the default charset. */
  public static final class ListOnly extends Interceptors.Base {
    @Override
    public Event intercept(Event event) {
      return null;
    }

    @Override
    public List<Event> intercept(List<Event> events) {
      List<Event> kept = new ArrayList<>();
      for (Event event : events) {
        if (!text(event).equals("drop")) {
          event.setBody(new String(event.getBody()).trim().getBytes());
          kept.add(event);
        }
      }
      return kept.isEmpty() ? null : kept;
    }
  }

  /** Never ends its thread. */
  public static final class Endless extends AbstractSource implements EventDrivenSource {
    @Override
    public void start() {
      new Thread(this::send).start();
    }

    private void send() {
      while (true) {
        try {
          getChannelProcessor().processEvent(EventBuilder.withBody("tick", UTF_8));
        } catch (ChannelException e) {
          System.out.println("discarded an event");
        }
        LockSupport.parkNanos(20_000_000);
      }
    }
  }
}
