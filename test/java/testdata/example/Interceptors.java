package example;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.alibaba.fastjson.JSON;
import com.alibaba.fastjson.JSONException;
import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.flume.Context;
import org.apache.flume.Event;
import org.apache.flume.event.EventBuilder;
import org.apache.flume.interceptor.Interceptor;
import org.json.JSONObject;

/** Interceptors as people write them. Each is its own builder. */
public final class Interceptors {
  abstract static class Base implements Interceptor, Interceptor.Builder {
    Context context;

    @Override
    public void configure(Context context) {
      this.context = context;
    }

    @Override
    public Interceptor build() {
      return this;
    }

    @Override
    public void initialize() {}

    @Override
    public void close() {}

    @Override
    public Event intercept(Event event) {
      return event;
    }

    @Override
    public List<Event> intercept(List<Event> events) {
      events.removeIf(event -> intercept(event) == null);
      return events;
    }

    static String text(Event event) {
      return new String(event.getBody(), UTF_8);
    }
  }

  /** Drops what is not JSON, and copies a field into a header. */
  public static final class Fastjson extends Base {
    @Override
    public Event intercept(Event event) {
      try {
        event.getHeaders().put("timestamp", JSON.parseObject(text(event)).getString(context.getString("field")));
        return event;
      } catch (JSONException e) {
        return null;
      }
    }
  }

  /** Masks a field, and shows its Context in the headers. */
  public static final class OrgJson extends Base {
    @Override
    public Event intercept(Event event) {
      event.setBody(new JSONObject(text(event)).put("user", "***").toString().getBytes(UTF_8));
      event.getHeaders().putAll(context.getParameters());
      event.getHeaders().remove("file");
      return event;
    }
  }

  /** Makes a new event of each item, and reuses its list. */
  public static final class Gson extends Base {
    private final List<Event> out = new ArrayList<>();

    @Override
    public List<Event> intercept(List<Event> events) {
      out.clear();
      for (Event event : events) {
        if (text(event).startsWith("{")) {
          for (JsonElement item : new JsonParser().parse(text(event)).getAsJsonObject().getAsJsonArray("items")) {
            out.add(EventBuilder.withBody(item.getAsString(), UTF_8, event.getHeaders()));
          }
        }
      }
      return out;
    }
  }

  /** Written for a source that sends single events: its other method does nothing. */
  public static final class Upper extends Base {
    @Override
    public Event intercept(Event event) {
      return EventBuilder.withBody(text(event).toUpperCase(Locale.ROOT), UTF_8, event.getHeaders());
    }

    @Override
    public List<Event> intercept(List<Event> events) {
      return context.getBoolean("null", false) ? null : events;
    }
  }
}
