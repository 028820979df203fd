package sluice;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.flume.ChannelException;
import org.apache.flume.Event;
import org.apache.flume.channel.BasicChannelSemantics;
import org.apache.flume.channel.BasicTransactionSemantics;

/** The channel that a source puts its events into. A commit returns once the agent has stored them. */
final class SourceChannel extends BasicChannelSemantics {
  /** The commits that the agent has not yet got, and those that it has got but not yet answered. */
  private final List<Put> waiting = new ArrayList<>();
  private final List<Put> sent = new ArrayList<>();
  private boolean closed;
  /** The threads that have tried to commit since the source's stop() returned, or null before that. */
  private Set<Thread> stragglers;

  /** Whether the source last called processEvent rather than processEventBatch. */
  volatile boolean sentSingleEvent;

  private final class Put extends BasicTransactionSemantics {
    /** Written at once, because a source may go on to reuse the event. */
    final Writer events = new Writer();
    int count;
    /** Why the agent has refused the events, or "". */
    final CompletableFuture<String> refusal = new CompletableFuture<>();

    @Override
    protected void doPut(Event event) {
      Writer one = new Writer(); // so that an exception leaves no half of an event
      one.event(event);
      events.append(one);
      count++;
    }

    @Override
    protected Event doTake() {
      throw new UnsupportedOperationException("in Sluice, a source cannot take events");
    }

    @Override
    protected void doCommit() throws InterruptedException {
      if (count == 0) {
        return;
      }
      offer(this);
      // An interrupt must not end the wait, or the source would send events again that were stored.
      String why = refusal.join();
      if (!why.isEmpty()) {
        throw new ChannelException(why);
      }
    }

    @Override
    protected void doRollback() {}
  }

  @Override
  protected BasicTransactionSemantics createTransaction() {
    return new Put();
  }

  private synchronized void offer(Put put) throws InterruptedException {
    if (stragglers != null && !stragglers.add(Thread.currentThread())) {
      Log.warn("a thread of the source still sends events after its stop, so it is halted; end it in stop()");
      while (true) {
        wait();
      }
    }
    if (closed) {
      throw new ChannelException("the source has been stopped");
    }
    waiting.add(put);
    notifyAll();
  }

  /** Ends the commits that were sent last, with the agent's answers. */
  synchronized void readAnswers(Reader request) {
    for (Put put : sent) {
      put.refusal.complete(request.string());
    }
    sent.clear();
  }

  /** Writes the commits that are waiting. If there are none, it first waits a while for one. */
  synchronized void writeCommits(Writer reply, long millis) throws InterruptedException {
    if (waiting.isEmpty()) {
      wait(millis);
    }
    sent.addAll(waiting);
    waiting.clear();
    reply.flag(sentSingleEvent);
    reply.integer(sent.size());
    for (Put put : sent) {
      reply.integer(4 + put.events.size());
      reply.integer(put.count);
      reply.append(put.events);
    }
  }

  /**
   * From now on, blocks a thread that goes on after a refusal. The JVM may outlive the source, and such a thread would
   * keep taking input from the source's successor, only to discard it.
   */
  synchronized void holdStragglers() {
    stragglers = new HashSet<>();
  }

  /** Fails the commits that have no answer, and all later ones. */
  @Override
  public synchronized void stop() {
    closed = true;
    waiting.addAll(sent);
    for (Put put : waiting) {
      put.refusal.complete("the source has been stopped");
    }
    waiting.clear();
    notifyAll();
  }
}
