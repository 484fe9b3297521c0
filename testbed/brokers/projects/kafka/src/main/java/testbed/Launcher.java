package testbed;

import kafka.Kafka;
import kafka.tools.StorageTool;
import org.apache.kafka.common.Uuid;

/** Formats the storage and starts the node in one JVM. The argument is the settings file. */
public final class Launcher {
  public static void main(String[] args) {
    String cluster = Uuid.randomUuid().toString();
    StorageTool.execute(new String[] {"format", "-t", cluster, "-c", args[0]}, System.out);
    Kafka.main(args);
  }
}
