package sluice;

import java.util.BitSet;
import org.apache.flume.Sink;
import org.apache.flume.conf.Configurables;
import org.apache.flume.lifecycle.LifecycleState;

/**
 * Runs a sink as Flume's runner does. It keeps calling process(), also while there are no events, because that is when
 * some sinks roll their files. Each request is one write.
 */
final class SinkHost implements Host {
  /** The pause after a call that found nothing to do or failed, unless events come sooner. */
  private static final long IDLE_MILLIS = 1000;
  /** The pause after a call that has left events in the channel and asked for one. */
  private static final long BACKOFF_MILLIS = 10;
  /** How long to wait for process() to return, at a stop or after a rollback. */
  private static final long RETURN_MILLIS = 1000;

  private final Sink sink;
  private final SinkChannel channel = new SinkChannel();
  private final Thread runner = new Thread(this::run);
  private volatile boolean stopping;

  /** How many calls of process() have ended, and the last exception during this write. Guarded by this. */
  private long calls;
  private Throwable failure;

  SinkHost(Settings settings) throws ReflectiveOperationException {
    sink = settings.newInstance(Sink.class);
    sink.setName(settings.name);
    Configurables.configure(sink, settings.context());
    channel.setName(settings.name);
    sink.setChannel(channel);
    sink.start();
    if (sink.getLifecycleState() == LifecycleState.ERROR) {
      throw new IllegalStateException("the sink did not start; the log has its own words on why");
    }
    runner.start();
  }

  private void run() {
    try {
      while (!stopping) {
        if (!process() && !channel.awaitEvents(IDLE_MILLIS)) {
          Thread.sleep(BACKOFF_MILLIS);
        }
      }
    } catch (InterruptedException stopped) {
      // The host is closing.
    }
  }

  /** Calls the sink once, and reports whether it is ready for more. */
  private boolean process() {
    boolean ready = false;
    Throwable thrown = null;
    try {
      ready = sink.process() == Sink.Status.READY;
    } catch (Throwable t) {
      thrown = t;
    }
    if (!stopping) {
      Thread.interrupted(); // a sink that has interrupted itself must not end the runner
    }
    synchronized (this) {
      calls++;
      if (thrown != null) {
        failure = thrown;
        channel.withdraw();
      }
      notifyAll();
    }
    return ready;
  }

  @Override
  public void work(Reader request, Writer reply) throws InterruptedException {
    Input[] events = request.events();
    int patience = request.integer();
    long callsBefore = begin(events);
    // A slow sink gets no more events after a while, so that the agent learns in time of those that it has committed.
    boolean inTime = channel.awaitSettled(patience);
    channel.withdraw();
    channel.awaitSettled(Long.MAX_VALUE); // the agent ends a JVM that takes too long

    BitSet committed = channel.committed();
    reply.string(committed.cardinality() == events.length ? "" : whyUnfinished(inTime));
    reply.flag(!inTime && committed.isEmpty() && calls() == callsBefore);
    for (Input event : events) {
      reply.flag(committed.get(event.index));
    }
  }

  private synchronized long begin(Input[] events) {
    failure = null;
    channel.fill(events);
    return calls;
  }

  private synchronized long calls() {
    return calls;
  }

  private synchronized String whyUnfinished(boolean inTime) throws InterruptedException {
    if (failure == null && channel.wasRolledBack()) {
      wait(RETURN_MILLIS); // a sink rolls back first, and then throws
    }
    if (failure != null) {
      return Log.describe(failure);
    }
    if (inTime) {
      return "the sink rolled its transaction back; the log may have its own words on why";
    }
    return "the sink did not take all events in half of its timeout";
  }

  @Override
  public void close() throws InterruptedException {
    stopping = true;
    channel.stop();
    runner.join(RETURN_MILLIS);
    runner.interrupt();
    runner.join(RETURN_MILLIS);
    sink.stop();
  }
}
