package testbed;

import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;

/** Formats the storage and starts the node in one JVM. The argument is the settings file. */
public final class Launcher {
  public static void main(String[] args) throws Exception {
    String cluster = Uuid.randomUuid().toString();
    StorageTool.execute(new String[] {"format", "-t", cluster, "-c", args[0]}, System.out);
    KafkaConfig config = KafkaConfig.fromProps(Utils.loadProps(args[0]), false);
    KafkaRaftServer server = new KafkaRaftServer(config, Time.SYSTEM);
    server.startup();
    System.out.println("The broker is ready");
    server.awaitShutdown();
  }
}
