package sluice;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import org.apache.flume.Event;

/** Collects the fields of a reply. */
final class Writer {
  private byte[] data = new byte[64];
  private int size;

  int size() {
    return size;
  }

  /** Discards all that was written since the size was this. */
  void truncate(int size) {
    this.size = size;
  }

  void sendTo(OutputStream out) throws IOException {
    out.write(data, 0, size);
  }

  void reserve(int bytes) {
    if (bytes > data.length - size) {
      data = Arrays.copyOf(data, Math.max(2 * data.length, Math.addExact(size, bytes)));
    }
  }

  void integer(int value) {
    reserve(4);
    size += 4;
    setInteger(size - 4, value);
  }

  void setInteger(int at, int value) {
    data[at] = (byte) (value >> 24);
    data[at + 1] = (byte) (value >> 16);
    data[at + 2] = (byte) (value >> 8);
    data[at + 3] = (byte) value;
  }

  void flag(boolean value) {
    integer(value ? 1 : 0);
  }

  void bytes(byte[] value) {
    integer(value.length);
    append(value, value.length);
  }

  void string(String value) {
    bytes(value.getBytes(UTF_8));
  }

  void append(Writer other) {
    append(other.data, other.size);
  }

  private void append(byte[] value, int length) {
    reserve(length);
    System.arraycopy(value, 0, data, size, length);
    size += length;
  }

  /**
   * Writes an event, and returns the number of its headers. It leaves out those with a null name or value. Plugins
   * that copy parsed JSON into the headers also put numbers there, so the values are not taken to be strings.
   */
  int event(Event event) {
    Map<?, ?> headers = event.getHeaders();
    int countAt = size;
    int count = 0;
    integer(0);
    for (Map.Entry<?, ?> header : (headers == null ? Collections.emptyMap() : headers).entrySet()) {
      if (header.getKey() != null && header.getValue() != null) {
        string(header.getKey().toString());
        string(header.getValue().toString());
        count++;
      }
    }
    setInteger(countAt, count);
    byte[] body = event.getBody();
    bytes(body == null ? new byte[0] : body);
    return count;
  }
}
