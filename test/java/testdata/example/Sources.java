package example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import javax.servlet.http.HttpServletRequest;
import org.apache.flume.Context;
import org.apache.flume.Event;
import org.apache.flume.EventDeliveryException;
import org.apache.flume.EventDrivenSource;
import org.apache.flume.conf.Configurable;
import org.apache.flume.event.EventBuilder;
import org.apache.flume.source.AbstractPollableSource;
import org.apache.flume.source.AbstractSource;
import org.apache.flume.source.http.HTTPBadRequestException;
import org.apache.flume.source.http.HTTPSourceHandler;

public final class Sources {
  /** The lines of a file, and how many of them are committed. */
  static final class Table {
    private final Path rows;
    private final Path position;

    Table(Context context, String name) {
      rows = Paths.get(context.getString("file"));
      position = Paths.get(name + ".position");
    }

    int position() throws IOException {
      return Files.exists(position) ? Integer.parseInt(Files.readAllLines(position).get(0)) : 0;
    }

    List<Event> next(int most) throws IOException {
      List<String> lines = Files.readAllLines(rows);
      List<Event> events = new ArrayList<>();
      for (int i = position(); i < lines.size() && events.size() < most; i++) {
        events.add(EventBuilder.withBody(lines.get(i), UTF_8, Collections.singletonMap("row", Integer.toString(i))));
      }
      return events;
    }

    void advance(int count) throws IOException {
      Path next = Files.write(Paths.get(position + ".new"), Integer.toString(position() + count).getBytes(UTF_8));
      Files.move(next, position, ATOMIC_MOVE);
    }
  }

  public static final class Polled extends AbstractPollableSource {
    private Table table;

    @Override
    protected void doConfigure(Context context) {
      table = new Table(context, getName());
    }

    @Override
    protected void doStart() {}

    @Override
    protected void doStop() {}

    @Override
    protected Status doProcess() throws EventDeliveryException {
      try {
        List<Event> events = table.next(50);
        getChannelProcessor().processEventBatch(events);
        table.advance(events.size());
        return events.isEmpty() ? Status.BACKOFF : Status.READY;
      } catch (IOException e) {
        throw new EventDeliveryException(e);
      }
    }

    @Override
    public long getMaxBackOffSleepInterval() {
      return 50;
    }
  }

  /** Sends single events from a thread of its own. */
  public static final class Driven extends AbstractSource implements EventDrivenSource, Configurable {
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
    private Context context;

    @Override
    public void configure(Context context) {
      this.context = context;
    }

    @Override
    public void start() {
      Table table = new Table(context, getName());
      thread.scheduleWithFixedDelay(() -> send(table), 0, 50, TimeUnit.MILLISECONDS);
      super.start();
    }

    private void send(Table table) {
      try {
        for (Event event : table.next(Integer.MAX_VALUE)) {
          getChannelProcessor().processEvent(event);
          table.advance(1);
        }
      } catch (IOException | RuntimeException e) {
        e.printStackTrace();
      }
    }

    @Override
    public void stop() {
      thread.shutdown();
      if (context.containsKey("farewell")) {
        getChannelProcessor().processEvent(EventBuilder.withBody(context.getString("farewell"), UTF_8));
      }
      super.stop();
    }
  }

  /** Makes an event of each value of a query parameter. */
  public static final class Handler implements HTTPSourceHandler {
    private String parameter;

    @Override
    public void configure(Context context) {
      parameter = context.getString("parameter");
    }

    @Override
    public List<Event> getEvents(HttpServletRequest request) {
      if (request.getParameter(parameter) == null) {
        throw new HTTPBadRequestException("no " + parameter);
      }
      List<Event> events = new ArrayList<>();
      for (String value : request.getParameterValues(parameter)) {
        events.add(EventBuilder.withBody(value, UTF_8, Collections.singletonMap("path", request.getRequestURI())));
      }
      return events;
    }
  }
}
