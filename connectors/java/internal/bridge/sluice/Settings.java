package sluice;

import java.util.Map;
import org.apache.flume.Context;

/** What the agent's config says of one plugin. */
final class Settings {
  final String kind;
  final String name;
  /** What the host of this kind needs to know. The plugin does not see it. */
  final Map<String, String> options;

  private final String className;
  private final Map<String, String> params;

  Settings(Reader request) {
    kind = request.string();
    name = request.string();
    className = request.string();
    params = request.map();
    options = request.map();
    params.putIfAbsent("type", className);
  }

  Context context() {
    return new Context(params);
  }

  <T> T newInstance(Class<T> type) throws ReflectiveOperationException {
    Class<?> found = Class.forName(className);
    if (type.isAssignableFrom(found)) {
      return type.cast(found.getDeclaredConstructor().newInstance());
    }
    String hint = "";
    for (Class<?> inner : found.getDeclaredClasses()) {
      if (type.isAssignableFrom(inner)) {
        hint = "; write " + inner.getName();
      }
    }
    throw new ClassCastException(className + " does not implement " + type.getName() + hint);
  }
}
