import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import javax.jms.BytesMessage;
import javax.jms.Connection;
import javax.jms.JMSException;
import javax.jms.MapMessage;
import javax.jms.Message;
import javax.jms.MessageProducer;
import javax.jms.Session;
import javax.jms.StreamMessage;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.ActiveMQSession;
import org.apache.activemq.command.ActiveMQTextMessage;

/**
 * A JMS producer. Its arguments are a broker's URL, a user and a password. For each line of input,
 * "queue|topic NAME kinds|opaque|lengths" or "queue|topic NAME FROM TO", it commits messages and prints "sent".
 */
final class Send {
  private Send() {}

  public static void main(String[] args) throws Exception {
    var factory = new ActiveMQConnectionFactory(args[1], args[2], args[0]);
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      Connection connection = factory.createConnection();
      try {
        send(connection.createSession(true, Session.SESSION_TRANSACTED), line.split(" "));
      } finally {
        connection.close();
      }
      System.out.println("sent");
    }
  }

  private static void send(Session session, String[] words) throws JMSException {
    MessageProducer producer =
        session.createProducer(words[0].equals("topic") ? session.createTopic(words[1]) : session.createQueue(words[1]));
    List<Message> messages = switch (words[2]) {
      case "kinds" -> kinds(session);
      case "opaque" -> opaque(session);
      case "lengths" -> lengths(session);
      default -> numbers(session, Integer.parseInt(words[2]), Integer.parseInt(words[3]));
    };
    for (Message message : messages) {
      producer.send(message);
    }
    session.commit();
  }

  private static List<Message> numbers(Session session, int from, int to) throws JMSException {
    var messages = new ArrayList<Message>();
    for (int n = from; n < to; n++) {
      Message message = session.createTextMessage(Integer.toString(n));
      message.setIntProperty("n", n);
      message.setStringProperty("path", "c:\\new");
      messages.add(message);
    }
    return messages;
  }

  /** Returns the kinds whose content STOMP does not carry, and then two that it does. */
  private static List<Message> opaque(Session session) throws JMSException {
    MapMessage map = session.createMapMessage();
    map.setString("key", "value");
    StreamMessage stream = session.createStreamMessage();
    stream.writeString("value");
    return List.of(map, session.createObjectMessage("value"), stream, session.createBytesMessage(), session.createTextMessage("last"));
  }

  /** Returns messages with a property that STOMP takes for the length of the body. */
  private static List<Message> lengths(Session session) throws JMSException {
    var messages = new ArrayList<Message>();
    BytesMessage bytes = session.createBytesMessage();
    bytes.writeBytes("a\0\nMESSAGE\nack:1\n\nb\0\n".getBytes(StandardCharsets.UTF_8));
    bytes.setStringProperty("content-length", "1");
    messages.add(bytes);
    for (String length : List.of("2", "many", "300", "6", "0", "1000000")) {
      Message text = session.createTextMessage("text " + length);
      text.setStringProperty("content-length", length);
      messages.add(text);
    }
    return messages;
  }

  private static List<Message> kinds(Session session) throws JMSException {
    Message text = session.createTextMessage("gr\u00fc\u00dfe\n\ud83d\ude00");
    text.setStringProperty("note", "a:b\\n\r\nc \u00e9");
    text.setLongProperty("total", 42);
    text.setBooleanProperty("paid", true);
    text.setJMSCorrelationID("order-7");

    BytesMessage bytes = session.createBytesMessage();
    bytes.writeBytes(new byte[] {0, '\n', -1, 0});
    bytes.setDoubleProperty("ratio", 0.5);

    BytesMessage longBytes = session.createBytesMessage();
    longBytes.writeBytes(new byte[200_000]);

    Message longProperty = session.createTextMessage("crowded");
    longProperty.setStringProperty("blob", "x".repeat(2_000_000));

    var compressing = ((ActiveMQSession) session).getConnection();
    var compressed = (ActiveMQTextMessage) session.createTextMessage("a\0b\0\nc\ud83d\ude00");
    compressing.setUseCompression(true);
    compressed.storeContent();
    compressing.setUseCompression(false);

    return List.of(text, bytes, session.createTextMessage("x".repeat(200_000)), longBytes, longProperty,
        session.createTextMessage("a\0b\0\nc"), compressed, session.createTextMessage("last"));
  }
}
