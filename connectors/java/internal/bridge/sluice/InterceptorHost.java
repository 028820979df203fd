package sluice;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.apache.flume.Event;
import org.apache.flume.interceptor.Interceptor;

final class InterceptorHost implements Host {
  private final Settings settings;
  private final Interceptor interceptor;
  /** Built when it is first needed; see {@link #retrySingly}. */
  private Interceptor spare;
  /** Set for a plugin that was written for a source that sends single events, and never finished its other method. */
  private boolean listMethodIsStub;
  private boolean hasReturnedList;

  InterceptorHost(Settings settings) throws ReflectiveOperationException {
    this.settings = settings;
    interceptor = build();
  }

  private Interceptor build() throws ReflectiveOperationException {
    Interceptor.Builder builder = settings.newInstance(Interceptor.Builder.class);
    builder.configure(settings.context());
    Interceptor built = builder.build();
    built.initialize();
    return built;
  }

  @Override
  public void work(Reader request, Writer reply) {
    reply.reserve(request.size() + request.size() / 2);
    Reader again = request.copy();
    Input[] inputs = request.events();
    Results results = new Results(reply);
    if (takesSingleEvents() || settings.options.get("method").equals("each")) {
      for (Input input : inputs) {
        results.attemptOne(() -> results.write(inputs, input.index, 1, interceptOne(interceptor, input)));
      }
      return;
    }
    Results.Step whole = () -> results.write(inputs, 0, inputs.length, interceptList(interceptor, inputs));
    if (inputs.length == 1 && hasReturnedList) {
      results.attemptOne(whole);
    } else if (results.attempt(whole) != null) {
      retrySingly(inputs, again, results);
    }
  }

  private boolean takesSingleEvents() {
    return listMethodIsStub
        || settings.options.get("method").equals("event")
        || SourceHost.sendsSingleEvents(settings.options.get("source"));
  }

  private List<Event> interceptList(Interceptor plugin, Input... inputs) {
    List<Event> outputs = plugin.intercept(new ArrayList<Event>(Arrays.asList(inputs)));
    if (outputs == null) {
      listMethodIsStub = !hasReturnedList;
      throw new NullPointerException("intercept(List) returned null");
    }
    hasReturnedList = true;
    return outputs;
  }

  private List<Event> interceptOne(Interceptor plugin, Input input) {
    return takesSingleEvents() ? Collections.singletonList(plugin.intercept(input)) : interceptList(plugin, input);
  }

  /**
   * Finds the events at fault after a list has failed, by giving the plugin a fresh copy of each by itself.
   *
   * <p>So the plugin sees some events twice, and one that removes duplicates would drop them all. Such a drop therefore
   * stands only if another instance, which has not seen the event, drops it too.
   */
  private void retrySingly(Input[] failed, Reader request, Results results) {
    Input[] forSpare = request.copy().events();
    Input[] inputs = request.events();
    for (Input input : inputs) {
      int i = input.index;
      results.attemptOne(() -> {
        List<Event> outputs = interceptOne(interceptor, input);
        if (failed[i].seen && outputs.stream().allMatch(Objects::isNull)) {
          results.write(forSpare, i, 1, interceptOne(spare(), forSpare[i]));
        } else {
          results.write(inputs, i, 1, outputs);
        }
      });
    }
  }

  private Interceptor spare() throws ReflectiveOperationException {
    if (spare == null) {
      spare = build();
    }
    return spare;
  }

  @Override
  public void close() {
    interceptor.close();
    if (spare != null) {
      spare.close();
    }
  }
}
