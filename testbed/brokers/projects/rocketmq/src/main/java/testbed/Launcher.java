package testbed;

import java.util.List;
import org.apache.rocketmq.broker.BrokerController;
import org.apache.rocketmq.broker.BrokerStartup;
import org.apache.rocketmq.common.TopicConfig;
import org.apache.rocketmq.namesrv.NamesrvController;
import org.apache.rocketmq.namesrv.NamesrvStartup;

/** Both servers in one JVM. The arguments are their settings files, then the topics to create. */
public final class Launcher {
  public static void main(String[] args) throws Exception {
    NamesrvController names = NamesrvStartup.main0(new String[] {"-c", args[0]});
    BrokerController broker = BrokerStartup.createBrokerController(new String[] {"-c", args[1]});
    BrokerStartup.start(broker);
    for (String topic : List.of(args).subList(2, args.length)) {
      broker.getTopicConfigManager().updateTopicConfig(new TopicConfig(topic, 4, 4));
    }
    // Left alone, the broker first registers after ten seconds.
    do {
      broker.registerBrokerAll(true, false, true);
      Thread.sleep(100);
    } while (names.getRouteInfoManager().getAllTopicList().getTopicList().isEmpty());
    System.out.println("The broker is ready");
  }
}
