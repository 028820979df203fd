package sluice;

/** Gives one plugin what it would have in Flume. Its methods are called on one thread. */
interface Host {
  /** Answers one request. After an exception the agent closes the host, and opens another. */
  void work(Reader request, Writer reply) throws Exception;

  void close() throws Exception;

  static Host open(Settings settings) throws Exception {
    switch (settings.kind) {
      case "interceptor":
        return new InterceptorHost(settings);
      case "selector":
        return new SelectorHost(settings);
      case "source":
        return new SourceHost(settings);
      default:
        return new SinkHost(settings);
    }
  }
}
