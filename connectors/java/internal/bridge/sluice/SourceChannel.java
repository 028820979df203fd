package sluice;

import java.util.ArrayList;
import java.util.List;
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
    protected void doCommit() {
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

  private synchronized void offer(Put put) {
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
    reply.integer(sent.size());
    for (Put put : sent) {
      reply.integer(4 + put.events.size());
      reply.integer(put.count);
      reply.append(put.events);
    }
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
