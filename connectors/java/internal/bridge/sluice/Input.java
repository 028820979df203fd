package sluice;

import java.util.Map;
import org.apache.flume.event.SimpleEvent;

/** An event from the agent. Its own fields are transient, so that a plugin that serializes it does not show them. */
final class Input extends SimpleEvent {
  /** Its place in the request. */
  final transient int index;
  /** The value of one of its headers, or null. No other input has this object, so it shows where a copy came from. */
  final transient String mark;
  /** Whether the plugin has looked at it. */
  transient boolean seen;

  Input(int index, Map<String, String> headers, byte[] body) {
    this.index = index;
    mark = headers.isEmpty() ? null : headers.values().iterator().next();
    setHeaders(headers);
    setBody(body);
  }

  @Override
  public Map<String, String> getHeaders() {
    seen = true;
    return super.getHeaders();
  }

  @Override
  public byte[] getBody() {
    seen = true;
    return super.getBody();
  }
}
