package io.nacosctl.spring;

import com.alibaba.nacos.api.naming.pojo.Instance;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.context.ApplicationEvent;

/**
 * Published when this instance's state is first known, and whenever that state or its service's
 * list changes. Each listener gets the events in order, on a thread that serves no other listener.
 */
public final class InstanceStateEvent extends ApplicationEvent {
  private static final long serialVersionUID = 1L;

  private final String instanceId;
  private final boolean online;
  private final boolean changed;
  private final LinkedHashMap<String, Instance> instances;

  public InstanceStateEvent(
      Object source,
      String instanceId,
      boolean online,
      boolean changed,
      Map<String, Instance> instances) {
    super(source);
    this.instanceId = instanceId;
    this.online = online;
    this.changed = changed;
    this.instances = new LinkedHashMap<>(instances);
  }

  /** This instance's {@code ip:port}, as registered. */
  public String getInstanceId() {
    return instanceId;
  }

  public boolean isOnline() {
    return online;
  }

  /** Whether {@link #isOnline} differs from the previous event. True for the first. */
  public boolean isChanged() {
    return changed;
  }

  /** The service's online instances, by {@code ip:port}. */
  public Map<String, Instance> getInstances() {
    return Collections.unmodifiableMap(instances);
  }

  @Override
  public String toString() {
    return instanceId + (online ? " online" : " offline") + " among " + instances.keySet();
  }
}
