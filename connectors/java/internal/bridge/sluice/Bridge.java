package sluice;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Runs Flume's plugins for a Sluice agent, which is its parent process. README.md describes their messages.
 *
 * <p>The messages have descriptors of their own, so nothing that a plugin or the JVM prints can get among them.
 */
public final class Bridge {
  private static final int OPEN = 0;
  private static final int WORK = 1;
  private static final int COUNTERS = 2;
  private static final int CLOSE = 3;

  /** How long the plugins' shutdown hooks may run. */
  private static final long EXIT_MILLIS = 2000;

  private final ConcurrentSkipListMap<Integer, Session> sessions = new ConcurrentSkipListMap<>();
  private final Executor counting = Executors.newSingleThreadExecutor();
  private final OutputStream replies;

  /** One plugin, and the thread on which it gets its requests. */
  static final class Session {
    final ExecutorService thread = Executors.newSingleThreadExecutor();
    volatile Settings settings;
    Host host;
  }

  private interface Task {
    void run(Writer reply) throws Exception;
  }

  private Bridge(OutputStream replies) {
    this.replies = replies;
  }

  public static void main(String[] args) {
    try {
      Log.install();
      DataInputStream requests = new DataInputStream(new BufferedInputStream(new FileInputStream("/dev/fd/3")));
      new Bridge(new FileOutputStream("/dev/fd/4")).serve(requests);
    } catch (EOFException agentHasGone) {
      exit(0);
    } catch (Throwable t) {
      t.printStackTrace();
      exit(1);
    }
  }

  private static void exit(int status) {
    new Thread(() -> System.exit(status)).start();
    try {
      Thread.sleep(EXIT_MILLIS);
    } catch (InterruptedException ignored) {
      // It ends sooner.
    }
    Runtime.getRuntime().halt(status);
  }

  private void serve(DataInputStream requests) throws IOException {
    while (true) {
      byte[] payload = new byte[requests.readInt()];
      int call = requests.readInt();
      int plugin = requests.readInt();
      int operation = requests.readInt();
      requests.readFully(payload);
      dispatch(call, plugin, operation, new Reader(payload));
    }
  }

  private void dispatch(int call, int plugin, int operation, Reader request) {
    if (operation == OPEN) {
      sessions.put(plugin, new Session());
    }
    Session session = sessions.get(plugin);
    switch (operation) {
      case OPEN:
        answer(session.thread, call, reply -> {
          Log.attribute(plugin);
          session.settings = new Settings(request);
          session.host = Host.open(session.settings);
        });
        break;
      case WORK:
        answer(session.thread, call, reply -> session.host.work(request, reply));
        break;
      case COUNTERS:
        answer(counting, call, reply -> Counters.write(plugin, sessions, reply));
        break;
      case CLOSE:
        sessions.remove(plugin);
        answer(session.thread, call, reply -> {
          if (session.host != null) {
            session.host.close();
          }
        });
        session.thread.shutdown();
        break;
      default:
        throw new IllegalArgumentException("unknown operation " + operation);
    }
  }

  private void answer(Executor thread, int call, Task task) {
    thread.execute(() -> {
      Writer reply = new Writer();
      boolean failed = false;
      try {
        task.run(reply);
      } catch (Throwable t) {
        failed = true;
        reply.truncate(0);
        reply.string(Log.describe(t));
      }
      send(call, failed, reply);
    });
  }

  private synchronized void send(int call, boolean failed, Writer reply) {
    Writer head = new Writer();
    head.integer(reply.size());
    head.integer(call);
    head.flag(failed);
    try {
      head.sendTo(replies);
      reply.sendTo(replies);
    } catch (IOException agentHasGone) {
      // The main thread finds that too, and exits.
    }
  }
}
