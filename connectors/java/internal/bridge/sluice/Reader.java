package sluice;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** Reads the fields of a request. */
final class Reader {
  private final byte[] data;
  private int at;

  Reader(byte[] data) {
    this.data = data;
  }

  /** Returns a reader of the same request, from this place on. */
  Reader copy() {
    Reader copy = new Reader(data);
    copy.at = at;
    return copy;
  }

  int size() {
    return data.length;
  }

  int integer() {
    at += 4;
    return data[at - 4] << 24 | (data[at - 3] & 0xff) << 16 | (data[at - 2] & 0xff) << 8 | data[at - 1] & 0xff;
  }

  boolean flag() {
    return integer() != 0;
  }

  byte[] bytes() {
    int length = integer();
    at += length;
    return Arrays.copyOfRange(data, at - length, at);
  }

  String string() {
    int length = integer();
    at += length;
    return new String(data, at - length, length, UTF_8);
  }

  Map<String, String> map() {
    Map<String, String> map = new HashMap<>();
    for (int left = integer(); left > 0; left--) {
      map.put(string(), string());
    }
    return map;
  }

  /** Reads a count, and that many events. */
  Input[] events() {
    Input[] events = new Input[integer()];
    for (int i = 0; i < events.length; i++) {
      events[i] = new Input(i, map(), bytes());
    }
    return events;
  }
}
