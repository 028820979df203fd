package sluice;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flume.Channel;
import org.apache.flume.ChannelSelector;
import org.apache.flume.channel.BasicChannelSemantics;
import org.apache.flume.channel.BasicTransactionSemantics;

final class SelectorHost implements Host {
  private final Settings settings;
  private ChannelSelector selector;
  /** The channels that the selector was configured with. They come with each request, since a reload may change them. */
  private List<String> channels;

  /** Stands for one of the agent's channels, of which a selector needs only the name. */
  private static final class Named extends BasicChannelSemantics {
    Named(String name) {
      setName(name);
    }

    @Override
    protected BasicTransactionSemantics createTransaction() {
      throw new UnsupportedOperationException("in Sluice, a selector can only choose among the channels");
    }
  }

  SelectorHost(Settings settings) throws ReflectiveOperationException {
    this.settings = settings;
    selector = settings.newInstance(ChannelSelector.class);
  }

  @Override
  public void work(Reader request, Writer reply) throws ReflectiveOperationException {
    Input[] inputs = request.events();
    List<String> names = new ArrayList<>();
    for (int left = request.integer(); left > 0; left--) {
      names.add(request.string());
    }
    if (!names.equals(channels)) {
      configure(names);
    }
    Results results = new Results(reply);
    for (Input input : inputs) {
      results.attemptOne(() -> {
        List<Channel> required = new ArrayList<>(selector.getRequiredChannels(input)); // it may reuse its list
        List<Channel> optional = selector.getOptionalChannels(input);
        results.write(inputs, input.index, 1, Collections.singletonList(input));
        results.writeNames(required);
        results.writeNames(optional);
      });
    }
  }

  private void configure(List<String> names) throws ReflectiveOperationException {
    if (channels != null) {
      selector = settings.newInstance(ChannelSelector.class);
    }
    // Flume passes the names through two such sets, and a selector that picks by number depends on their order.
    Set<String> inFlumesOrder = new HashSet<>();
    inFlumesOrder.addAll(new HashSet<>(names));
    List<Channel> all = new ArrayList<>();
    for (String name : inFlumesOrder) {
      all.add(new Named(name));
    }
    selector.setChannels(all);
    selector.configure(settings.context());
    channels = names;
  }

  @Override
  public void close() {}
}
