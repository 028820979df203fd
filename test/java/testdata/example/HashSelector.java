package example;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.flume.Channel;
import org.apache.flume.Context;
import org.apache.flume.Event;
import org.apache.flume.channel.AbstractChannelSelector;

/** Picks a channel by its number, so it depends on Flume's order of them, and offers every event to one more. */
public final class HashSelector extends AbstractChannelSelector {
  private List<Channel> copies;

  @Override
  public void configure(Context context) {
    copies = getChannelListFromNames(context.getString("copy"), getChannelNameMap());
  }

  @Override
  public List<Channel> getRequiredChannels(Event event) {
    int number = Math.floorMod(Arrays.hashCode(event.getBody()), getAllChannels().size());
    event.getHeaders().put("shard", Integer.toString(number));
    return Collections.singletonList(getAllChannels().get(number));
  }

  @Override
  public List<Channel> getOptionalChannels(Event event) {
    return copies.containsAll(getRequiredChannels(event)) ? Collections.emptyList() : copies;
  }
}
