package sluice;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flume.Channel;
import org.apache.flume.Event;

/** Writes what a filter has made of a request's events. Each result covers the next one or more of them. */
final class Results {
  /** The agent's limit, less the two headers that it keeps for itself. */
  private static final int MAX_HEADERS = 1022;
  private static final int FAILED = -1;
  private static final int UNKNOWN = -1;

  private final Writer reply;

  interface Step {
    void run() throws Exception;
  }

  Results(Writer reply) {
    this.reply = reply;
  }

  /**
   * Runs a step that writes one result. If the plugin throws, this discards what was written and returns the exception.
   * A class that cannot be loaded is no event's fault, so that fails the whole request.
   */
  Throwable attempt(Step step) {
    int start = reply.size();
    try {
      step.run();
      return null;
    } catch (LinkageError | OutOfMemoryError e) {
      throw e;
    } catch (Throwable t) {
      reply.truncate(start);
      return t;
    }
  }

  /** Runs the step for one event, and fails that event if the plugin throws. */
  void attemptOne(Step step) {
    Throwable failure = attempt(step);
    if (failure != null) {
      fail("threw " + Log.describe(failure));
    }
  }

  /** Writes that one event has failed. The agent puts "the plugin" before the text. */
  void fail(String text) {
    reply.integer(1);
    reply.integer(FAILED);
    reply.string(text);
  }

  /** Writes that the plugin has returned outputs for count inputs, from first on. A null output is left out. */
  void write(Input[] inputs, int first, int count, List<Event> outputs) {
    reply.integer(count);
    int countAt = reply.size();
    int written = 0;
    Map<Object, Integer> byMark = null;
    reply.integer(0);
    for (Event output : outputs) {
      if (output == null) {
        continue;
      }
      int index = output instanceof Input ? ((Input) output).index : UNKNOWN;
      boolean isInput = index >= first && index < first + count && inputs[index] == output;
      if (!isInput && byMark == null) {
        byMark = indexMarks(inputs, first, count);
      }
      reply.flag(isInput);
      reply.integer(isInput ? index - first : originOf(output, byMark));
      if (reply.event(output) > MAX_HEADERS) {
        throw new IllegalStateException("the event has more than " + MAX_HEADERS + " headers");
      }
      written++;
    }
    reply.setInteger(countAt, written);
  }

  private static Map<Object, Integer> indexMarks(Input[] inputs, int first, int count) {
    Map<Object, Integer> byMark = new IdentityHashMap<>();
    for (int i = 0; i < count; i++) {
      byMark.put(inputs[first + i].mark, i);
    }
    byMark.remove(null);
    return byMark;
  }

  /** Returns the input whose headers a new event has copied. */
  private static int originOf(Event added, Map<Object, Integer> byMark) {
    Map<?, ?> headers = added.getHeaders();
    for (Object value : headers == null ? Collections.emptyList() : headers.values()) {
      if (byMark.containsKey(value)) {
        return byMark.get(value);
      }
    }
    return UNKNOWN;
  }

  void writeNames(List<Channel> channels) {
    reply.integer(channels.size());
    for (Channel channel : channels) {
      reply.string(channel.getName());
    }
  }
}
