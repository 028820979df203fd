import java.util.List;
import java.util.Properties;
import org.apache.flume.Event;
import org.apache.flume.api.RpcClient;
import org.apache.flume.api.RpcClientFactory;
import org.apache.flume.event.EventBuilder;

/** Calls append twice, and appendBatch once with three events, for each pair of arguments: a client type and an address. */
public class Send {
  public static void main(String[] args) throws Exception {
    Event event = EventBuilder.withBody("body".getBytes());
    for (int i = 0; i < args.length; i += 2) {
      Properties properties = new Properties();
      properties.setProperty("client.type", args[i]);
      properties.setProperty("hosts", "h");
      properties.setProperty("hosts.h", args[i + 1]);
      RpcClient client = RpcClientFactory.getInstance(properties);
      client.append(event);
      client.append(event);
      client.appendBatch(List.of(event, event, event));
      client.close();
    }
    System.exit(0);
  }
}
