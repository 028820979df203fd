package sluice;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.apache.flume.Channel;
import org.apache.flume.ChannelSelector;
import org.apache.flume.Context;
import org.apache.flume.Event;
import org.apache.flume.PollableSource;
import org.apache.flume.Source;
import org.apache.flume.channel.ChannelProcessor;
import org.apache.flume.channel.ReplicatingChannelSelector;
import org.apache.flume.conf.Configurables;
import org.apache.flume.lifecycle.LifecycleState;

/** Runs a source as Flume's runners do. The agent keeps asking for its commits, and answers them in its next request. */
final class SourceHost implements Host {
  /** The longest that a request waits for a commit. */
  private static final long POLL_MILLIS = 200;
  /** How long a call into the source may go on at a stop, before an interrupt and again after it. */
  private static final long STOP_MILLIS = 1000;

  private final Source source;
  private final boolean drain;
  private final SourceChannel channel = new SourceChannel();
  private final CountDownLatch stopping = new CountDownLatch(1);
  private final Thread runner = new Thread(this::run);
  private final Thread stopper = new Thread(this::stop);

  /** Why the last poll failed, and why the source cannot go on. Each is "" if all is well. */
  private volatile String problem = "";
  private volatile String fatal = "";
  private volatile boolean ended;

  SourceHost(Settings settings) throws ReflectiveOperationException {
    drain = Boolean.parseBoolean(settings.options.get("drain"));
    source = settings.newInstance(Source.class);
    source.setName(settings.name);
    Configurables.configure(source, settings.context());

    channel.setName(settings.name);
    ChannelSelector selector = new ReplicatingChannelSelector();
    selector.setChannels(Collections.<Channel>singletonList(channel));
    selector.configure(new Context());
    source.setChannelProcessor(new ChannelProcessor(selector) {
      @Override
      public void processEvent(Event event) {
        channel.sentSingleEvent = true;
        super.processEvent(event);
      }

      @Override
      public void processEventBatch(List<Event> events) {
        channel.sentSingleEvent = false;
        super.processEventBatch(events);
      }
    });
  }

  @Override
  public void work(Reader request, Writer reply) throws InterruptedException {
    if (runner.getState() == Thread.State.NEW) {
      runner.start();
      stopper.start();
    }
    channel.readAnswers(request);
    if (request.flag()) {
      stopping.countDown();
    }
    reply.flag(ended);
    reply.string(fatal);
    reply.string(problem);
    channel.writeCommits(reply, ended ? 1 : POLL_MILLIS);
  }

  /** Has a thread of its own, because some sources send events from start(), and never return from it. */
  private void run() {
    try {
      source.start();
      if (source.getLifecycleState() == LifecycleState.ERROR) {
        fatal = "the source did not start; the log has its own words on why";
      } else if (source instanceof PollableSource) {
        poll((PollableSource) source);
      } else if (!drain) {
        return;
      }
    } catch (InterruptedException stopped) {
      return;
    } catch (Throwable t) {
      fatal = stopping.getCount() > 0 ? Log.describe(t) : "";
    }
    stopping.countDown();
  }

  private void poll(PollableSource polled) throws InterruptedException {
    long backoffs = 0;
    long pause = 0;
    while (!stopping.await(pause, MILLISECONDS)) {
      boolean ready = false;
      try {
        ready = polled.process() == PollableSource.Status.READY;
        problem = "";
        backoffs = ready ? 0 : backoffs + 1;
        pause = ready ? 0 : Math.min(backoffs * polled.getBackOffSleepIncrement(), polled.getMaxBackOffSleepInterval());
      } catch (Exception e) {
        problem = stopping.getCount() > 0 ? Log.describe(e) : "";
        pause = Math.max(polled.getMaxBackOffSleepInterval(), POLL_MILLIS);
      }
      if (drain && !ready) {
        return;
      }
    }
  }

  /** Waits to be told to stop. Requests go on meanwhile, so the source can still commit what it holds. */
  private void stop() {
    try {
      stopping.await();
      runner.join(STOP_MILLIS);
      runner.interrupt();
      runner.join(STOP_MILLIS);
      source.stop();
    } catch (Throwable t) {
      Log.warn("stopping the source failed: " + Log.describe(t));
    }
    ended = true;
    channel.stop();
    channel.holdStragglers();
  }

  @Override
  public void close() throws InterruptedException {
    channel.stop();
    stopping.countDown();
    stopper.join();
  }
}
