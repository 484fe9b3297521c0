package io.nacosctl.spring.nacos;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Report;
import java.util.List;
import java.util.Set;

/** What this process is to a service: its consumer or its provider. */
public interface Role {
  String reportService(Names names);

  /** Takes the list that Nacos serves now. False if it cannot be believed yet. */
  boolean accept(List<Instance> instances, Session session) throws NacosException;

  /** Nacos cannot be asked; this is what it last pushed, or what the client has on disk. */
  default void fallBackOn(List<Instance> instances) {}

  /** Another process has finished its calls. May come from any thread. */
  default void goodbye(String process) {}

  /** Instances are going online cold. May come from any thread, and more than once. */
  default void warmUp(String signal) {}

  /** The signals of all the instances that are offered for a preview. */
  default void previews(Set<String> offers) {}

  /** This instance's own such signal; null for none. */
  default String offer() {
    return null;
  }

  /** Whether it only follows the service, so that nothing depends on a quick list. */
  default boolean isWatching() {
    return false;
  }

  void describe(Report report);

  /** Whether the last report may change at any moment, with no word from Nacos. */
  boolean isSettling();

  /** Whether nothing is in flight. May be asked from any thread. */
  boolean isFinished();
}
