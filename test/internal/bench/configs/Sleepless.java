import java.util.concurrent.locks.LockSupport;
import org.apache.flume.Context;
import org.apache.flume.EventDeliveryException;
import org.apache.flume.Sink.Status;
import org.apache.flume.sink.AbstractSinkProcessor;

/** Runs one sink, and waits 5 ms when it finds its channel empty. Flume would sleep for 1 to 5 s, and has no setting for that. */
public final class Sleepless extends AbstractSinkProcessor {
  @Override
  public Status process() throws EventDeliveryException {
    if (getSinks().get(0).process() == Status.BACKOFF) LockSupport.parkNanos(5_000_000);
    return Status.READY;
  }

  @Override
  public void configure(Context context) {}
}
