package sluice;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.flume.Event;
import org.apache.flume.interceptor.Interceptor;

final class InterceptorHost implements Host {
  private final Settings settings;
  private final Interceptor interceptor;
  /** Built when it is first needed; see {@link #retrySingly}. */
  private Interceptor spare;
  /** Set while the source sends single events, for which Flume calls intercept(Event). */
  private boolean sourceSendsSingly;
  /** Set for a plugin that was written for such a source, and never finished its other method. */
  private boolean listMethodIsStub;
  private boolean listMethodWorks;
  /** Set once a second pass has left a drop in doubt. Lists of one event never need a second pass. */
  private boolean avoidsSecondPass;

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
    sourceSendsSingly = request.flag();
    Results results = new Results(reply);
    if (takesSingleEvents() || avoidsSecondPass || inputs.length == 1 || settings.options.get("method").equals("each")) {
      for (Input input : inputs) {
        results.attemptOne(() -> results.write(inputs, input.index, 1, interceptOne(interceptor, input)));
      }
      return;
    }
    List<Event> list = new ArrayList<>(Arrays.asList(inputs));
    if (results.attempt(() -> results.write(inputs, 0, inputs.length, interceptList(interceptor, list, inputs))) != null) {
      retrySingly(mayBeRemembered(inputs, list), again, results);
    }
  }

  private boolean takesSingleEvents() {
    return sourceSendsSingly || listMethodIsStub || settings.options.get("method").equals("event");
  }

  /**
   * Null is an error, as in Flume. It shows a stub only if the plugin has not looked at the events. One that has looked
   * may have its stub in the other method, which would then drop every event, or pass it unfiltered.
   */
  private List<Event> interceptList(Interceptor plugin, List<Event> list, Input... inputs) {
    List<Event> outputs = plugin.intercept(list);
    listMethodIsStub = outputs == null && !listMethodWorks && Arrays.stream(inputs).noneMatch(input -> input.seen);
    listMethodWorks = !listMethodIsStub;
    return Objects.requireNonNull(outputs, "intercept(List) returned null; if only intercept(Event) works, set method = \"event\"");
  }

  private List<Event> interceptOne(Interceptor plugin, Input input) {
    if (!takesSingleEvents()) {
      try {
        return interceptList(plugin, new ArrayList<>(Collections.singletonList(input)), input);
      } catch (NullPointerException e) {
        if (!listMethodIsStub) {
          throw e;
        }
      }
    }
    return Collections.singletonList(plugin.intercept(input));
  }

  /**
   * Returns the inputs of a failed list that the plugin has looked at, and is not known to have dropped. It is known to
   * have dropped one that it took out of the list before it went on to another, which is still there.
   */
  private static BitSet mayBeRemembered(Input[] inputs, List<Event> list) {
    Set<Event> left = new HashSet<>(list);
    BitSet remembered = new BitSet();
    boolean wentOn = false;
    for (int i = inputs.length - 1; i >= 0; i--) {
      boolean isLeft = left.contains(inputs[i]);
      remembered.set(i, inputs[i].seen && (isLeft || !wentOn));
      wentOn |= inputs[i].seen && isLeft;
    }
    return remembered;
  }

  /**
   * Finds the events at fault after a list has failed, by giving the plugin a fresh copy of each by itself.
   *
   * <p>So the plugin sees some events twice, and one that removes duplicates would drop them all. Another instance
   * then decides. If that drops the event too, the two may share a static field or a database, so the event fails.
   */
  private void retrySingly(BitSet remembered, Reader request, Results results) {
    Input[] forSpare = request.copy().events();
    Input[] inputs = request.events();
    for (Input input : inputs) {
      int i = input.index;
      results.attemptOne(() -> {
        List<Event> outputs = interceptOne(interceptor, input);
        if (!remembered.get(i) || !isDrop(outputs)) {
          results.write(inputs, i, 1, outputs);
          return;
        }
        outputs = interceptOne(spare(), forSpare[i]);
        if (isDrop(outputs)) {
          avoidsSecondPass = true;
          results.fail("dropped this event when it got it again after an exception in the same list, perhaps only as a duplicate");
        } else {
          results.write(forSpare, i, 1, outputs);
        }
      });
    }
  }

  private static boolean isDrop(List<Event> outputs) {
    return outputs.stream().allMatch(Objects::isNull);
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
