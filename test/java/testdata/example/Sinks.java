package example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.flume.Context;
import org.apache.flume.Event;
import org.apache.flume.EventDeliveryException;
import org.apache.flume.Transaction;
import org.apache.flume.conf.Configurable;
import org.apache.flume.serialization.EventSerializer;
import org.apache.flume.sink.AbstractSink;

public final class Sinks {
  static String line(Event event) {
    return event.getHeaders() + " " + new String(event.getBody(), UTF_8) + "\n";
  }

  /** Appends to a file. With insist set it stays in process() until it has an event, as many a first sink does. */
  public static final class Lines extends AbstractSink implements Configurable {
    private Context context;

    @Override
    public void configure(Context context) {
      this.context = context;
    }

    @Override
    public Status process() throws EventDeliveryException {
      Transaction transaction = getChannel().getTransaction();
      transaction.begin();
      try {
        StringBuilder text = new StringBuilder();
        for (int count = 0; count < context.getInteger("batchSize"); ) {
          Event event = getChannel().take();
          if (event != null) {
            misbehave(new String(event.getBody(), UTF_8));
            text.append(line(event));
            count++;
          } else if (count > 0 || !context.getBoolean("insist", false)) {
            break;
          }
        }
        Files.write(Paths.get(context.getString("file")), text.toString().getBytes(UTF_8), CREATE, APPEND);
        transaction.commit();
        return Status.READY;
      } catch (Exception e) {
        transaction.rollback();
        throw new EventDeliveryException(e);
      } finally {
        transaction.close();
      }
    }

    private static void misbehave(String body) throws IOException, InterruptedException {
      if (body.equals("refuse") && new File("refuse").exists()) {
        throw new IOException("the table is locked");
      }
      if (body.equals("hang") && new File("hang").delete()) {
        Thread.sleep(Long.MAX_VALUE);
      }
    }
  }

  public static final class Serializer implements EventSerializer, EventSerializer.Builder {
    private OutputStream out;

    @Override
    public EventSerializer build(Context context, OutputStream out) {
      this.out = out;
      return this;
    }

    @Override
    public void write(Event event) throws IOException {
      out.write(line(event).replace("\n", "|").concat("\n").getBytes(UTF_8));
    }

    @Override
    public void afterCreate() {}

    @Override
    public void afterReopen() {}

    @Override
    public void flush() {}

    @Override
    public void beforeClose() {}

    @Override
    public boolean supportsReopen() {
      return false;
    }
  }
}
