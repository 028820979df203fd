package sluice;

import java.lang.management.ManagementFactory;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import javax.management.JMException;
import javax.management.JMRuntimeException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;

/** Reads the counters that plugins register for Flume's monitoring, as beans such as org.apache.flume.sink:type=k1. */
final class Counters {
  private static final String DOMAIN = "org.apache.flume.";

  private Counters() {}

  /** Writes a name such as "SINK.k1.EventDrainSuccessCount" and a value for each of a plugin's counters. */
  static void write(int plugin, SortedMap<Integer, Bridge.Session> sessions, Writer reply) throws JMException {
    if (MBeanServerFactory.findMBeanServer(null).isEmpty()) {
      return; // starting one would cost memory
    }
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    for (ObjectName bean : server.queryNames(new ObjectName(DOMAIN + "*:type=*"), null)) {
      String kind = bean.getDomain().substring(DOMAIN.length());
      String name = bean.getKeyProperty("type");
      if (ownerOf(kind, name, sessions) != plugin) {
        continue;
      }
      for (MBeanAttributeInfo attribute : server.getMBeanInfo(bean).getAttributes()) {
        Object value = read(server, bean, attribute.getName());
        if (value instanceof Number) {
          reply.string(kind.toUpperCase(Locale.ROOT) + "." + name + "." + attribute.getName());
          reply.string(Long.toString(((Number) value).longValue()));
        }
      }
    }
  }

  private static Object read(MBeanServer server, ObjectName bean, String attribute) {
    try {
      return server.getAttribute(bean, attribute);
    } catch (JMException | JMRuntimeException unreadable) {
      return null;
    }
  }

  /** Returns the plugin of that name, or else the first, since a bean does not say who has registered it. */
  private static int ownerOf(String kind, String name, SortedMap<Integer, Bridge.Session> sessions) {
    int owner = -1;
    for (Map.Entry<Integer, Bridge.Session> entry : sessions.entrySet()) {
      Settings settings = entry.getValue().settings;
      if (owner < 0 || settings != null && settings.kind.equals(kind) && settings.name.equals(name)) {
        owner = entry.getKey();
      }
    }
    return owner;
  }
}
