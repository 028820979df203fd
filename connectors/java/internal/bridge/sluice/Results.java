package sluice;

import java.util.List;
import org.apache.flume.Channel;
import org.apache.flume.Event;

/** Writes what a filter has made of a request's events. Each result covers the next one or more of them. */
final class Results {
  /** The agent's limit, less the two headers that it keeps for itself. */
  private static final int MAX_HEADERS = 1022;
  private static final int FAILED = -1;
  private static final int ADDED = -1;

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
      reply.integer(1);
      reply.integer(FAILED);
      reply.string(Log.describe(failure));
    }
  }

  /** Writes that the plugin has returned outputs for count inputs, from first on. A null output is left out. */
  void write(Input[] inputs, int first, int count, List<Event> outputs) {
    reply.integer(count);
    int countAt = reply.size();
    int written = 0;
    reply.integer(0);
    for (Event output : outputs) {
      if (output == null) {
        continue;
      }
      int index = output instanceof Input ? ((Input) output).index : ADDED;
      boolean isInput = index >= first && index < first + count && inputs[index] == output;
      reply.integer(isInput ? index - first : ADDED);
      if (reply.event(output) > MAX_HEADERS) {
        throw new IllegalStateException("the event has more than " + MAX_HEADERS + " headers");
      }
      written++;
    }
    reply.setInteger(countAt, written);
  }

  void writeNames(List<Channel> channels) {
    reply.integer(channels.size());
    for (Channel channel : channels) {
      reply.string(channel.getName());
    }
  }
}
