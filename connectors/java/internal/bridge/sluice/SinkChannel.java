package sluice;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import org.apache.flume.ChannelException;
import org.apache.flume.Event;
import org.apache.flume.channel.BasicChannelSemantics;
import org.apache.flume.channel.BasicTransactionSemantics;

/**
 * The channel that a sink takes from. It holds the events of one write. An event that is rolled back does not return to
 * it: the write ends, and the agent decides when and where to try again.
 */
final class SinkChannel extends BasicChannelSemantics {
  /** How long the first take of a transaction waits for an event. Many sinks would spin if it did not wait. */
  private static final long TAKE_MILLIS = 1000;

  private final Deque<Input> queue = new ArrayDeque<>();
  private BitSet committed = new BitSet();
  private int inTransactions;
  private boolean rolledBack;
  private boolean closed;

  private final class Take extends BasicTransactionSemantics {
    private final List<Input> taken = new ArrayList<>();
    private boolean hasWaited;

    @Override
    protected void doPut(Event event) {
      throw new UnsupportedOperationException("in Sluice, a sink cannot put events into its channel");
    }

    @Override
    protected Event doTake() throws InterruptedException {
      synchronized (SinkChannel.this) {
        if (closed && hasWaited) {
          throw new ChannelException("the sink has been stopped");
        }
        if (queue.isEmpty() && taken.isEmpty()) {
          hasWaited = true;
          awaitEvents(TAKE_MILLIS);
        }
        Input event = queue.poll();
        if (event != null) {
          taken.add(event);
          inTransactions++;
        }
        return event;
      }
    }

    @Override
    protected void doCommit() {
      end(taken, true);
    }

    @Override
    protected void doRollback() {
      end(taken, false);
    }
  }

  @Override
  protected BasicTransactionSemantics createTransaction() {
    return new Take();
  }

  private synchronized void end(List<Input> taken, boolean commit) {
    if (commit) {
      taken.forEach(event -> committed.set(event.index));
    } else if (!taken.isEmpty()) {
      rolledBack = true;
      queue.clear();
    }
    inTransactions -= taken.size();
    if (isSettled()) {
      notifyAll();
    }
  }

  /** Waits a while if there are no events, and reports whether it did. */
  synchronized boolean awaitEvents(long millis) throws InterruptedException {
    boolean waits = queue.isEmpty() && !closed;
    if (waits) {
      wait(millis);
    }
    return waits;
  }

  /** Begins a write. The last one must be settled. */
  synchronized void fill(Input[] events) {
    committed = new BitSet();
    rolledBack = false;
    Collections.addAll(queue, events);
    notifyAll();
  }

  /** Takes back the events that the sink has not taken. */
  synchronized void withdraw() {
    queue.clear();
    notifyAll();
  }

  private boolean isSettled() {
    return queue.isEmpty() && inTransactions == 0;
  }

  /** Waits until each event is committed, rolled back or withdrawn, and reports whether that came in time. */
  synchronized boolean awaitSettled(long millis) throws InterruptedException {
    long start = System.nanoTime();
    for (long left = millis; left > 0 && !isSettled(); left = millis - (System.nanoTime() - start) / 1_000_000) {
      wait(left);
    }
    return isSettled();
  }

  synchronized BitSet committed() {
    return committed;
  }

  synchronized boolean wasRolledBack() {
    return rolledBack;
  }

  @Override
  public synchronized void stop() {
    closed = true;
    withdraw();
  }
}
