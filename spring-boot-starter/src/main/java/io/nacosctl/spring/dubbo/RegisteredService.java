package io.nacosctl.spring.dubbo;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.nacos.Session;
import io.nacosctl.spring.provider.Registration;
import io.nacosctl.spring.provider.RpcInstance;
import io.nacosctl.spring.support.FailureLog;
import io.nacosctl.spring.support.Threads;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.BeanUtils;

/**
 * What this process has in one Nacos service: an instance for each port. Nacos gets copies, in the
 * state that the record wants, since Dubbo compares the objects that it keeps.
 */
final class RegisteredService {
  private static final ScheduledExecutorService TRIALS = Threads.pool("dubbo-register", 32);

  private final DubboClient client;
  private final String group;
  private final String service;
  private final FailureLog registering;

  /** By address. They outlast a deregistration, so that an instance comes back as it left. */
  private final Map<String, Port> ports = new HashMap<>();

  private List<Port> wanted = Collections.emptyList();
  private boolean batch;
  private boolean onTrial;
  private boolean withdrawn;

  /** One of what the client has, or null if it has nothing. */
  private Instance sent;

  RegisteredService(DubboClient client, String group, String service) {
    this.client = client;
    this.group = group;
    this.service = service;
    this.registering = new FailureLog("register " + service);
  }

  /**
   * Replaces what was registered. The first registration that is offline ends in the background.
   */
  synchronized void register(List<Instance> instances, boolean asBatch) throws NacosException {
    boolean first = ports.isEmpty();
    List<Port> next = new ArrayList<>();
    for (Instance own : instances) {
      Port port = ports.containsKey(own.toInetAddr()) ? ports.get(own.toInetAddr()) : open(own);
      if (port == null || withdrawn) {
        return;
      }
      port.instance.setMetadata(new HashMap<>(own.getMetadata()));
      next.add(port);
    }
    wanted = next;
    batch = asBatch;
    if (first && next.stream().anyMatch(port -> !port.instance.isEnabled())) {
      onTrial = true;
      TRIALS.execute(this::registerOffline);
    } else if (!onTrial) {
      send();
    }
  }

  synchronized void deregister() throws NacosException {
    wanted = Collections.emptyList();
    if (!onTrial) {
      send();
    }
  }

  private Port open(Instance own) throws NacosException {
    Port port = new Port();
    BeanUtils.copyProperties(own, port.instance);
    port.instance.setEnabled(own.isEnabled() && client.process.startsEnabled());
    String application = client.process.registeredApplication();
    Map<String, String> labels = new HashMap<>(own.getMetadata());
    if (client.discovery == null && application != null) {
      labels.remove("version"); // the interface's, which the application's instance lacks
    }
    String main = application != null ? application : service;
    port.followed =
        client.process.providers.add(
            client.companionOfPort(ports.size()),
            group,
            service,
            port.instance,
            main,
            labels,
            port,
            this::withdraw);
    if (port.followed == null) {
      return null;
    }
    port.instance.setEnabled(port.followed.startsEnabled());
    client.process.exports.add(client.discovery == null ? own : null, port.followed);
    ports.put(own.toInetAddr(), port);
    return port;
  }

  private void registerOffline() {
    Set<Port> tried = new HashSet<>();
    try {
      for (Port port = nextTrial(tried); port != null; port = nextTrial(tried)) {
        if (!port.followed.startsEnabled() && !port.followed.staysOffline()) {
          TRIALS.schedule(
              this::registerOffline, RpcInstance.ASK_AGAIN.toMillis(), TimeUnit.MILLISECONDS);
          return;
        }
      }
    } catch (NacosException | RuntimeException e) {
      registering.failed(e); // the client itself tries again
    }
  }

  /** Null when every port has had its trial, and then they are registered. */
  private synchronized Port nextTrial(Set<Port> tried) throws NacosException {
    for (Port port : wanted) {
      if (tried.add(port)) {
        return port;
      }
    }
    onTrial = false;
    wanted.forEach(port -> port.instance.setEnabled(port.followed.startsEnabled()));
    send();
    return null;
  }

  private synchronized void withdraw() {
    withdrawn = true;
    try {
      deregister();
    } catch (NacosException e) {
      LogFactory.getLog(RegisteredService.class).warn("Cannot deregister " + service, e);
    }
  }

  private synchronized void send() throws NacosException {
    if (wanted.isEmpty()) {
      takeBack();
      return;
    }
    sent = wanted.get(0).instance;
    try {
      if (batch) {
        List<Instance> all =
            wanted.stream().map(port -> port.instance).collect(Collectors.toList());
        client.naming().batchRegisterInstance(service, group, all);
      } else {
        client.naming().registerInstance(service, group, sent);
      }
    } finally {
      wanted.forEach(port -> port.followed.registered());
    }
  }

  private synchronized void takeBack() throws NacosException {
    if (sent != null) {
      if (batch && !onTrial) {
        // A client takes a batch back one instance at a time, and cannot take the last.
        Instance last = new Instance();
        BeanUtils.copyProperties(sent, last);
        client.naming().registerInstance(service, group, last);
      }
      client.naming().deregisterInstance(service, group, sent);
      sent = null;
    }
  }

  private final class Port implements Registration {
    final Instance instance = new Instance();
    RpcInstance followed;

    @Override
    public Instance current(Session session) {
      synchronized (RegisteredService.this) {
        return wanted.contains(this) ? instance : null;
      }
    }

    @Override
    public void register(Instance given, Session session) throws NacosException {
      synchronized (RegisteredService.this) {
        if (given == instance) {
          send();
        } else {
          sent = given;
          client.naming().registerInstance(service, group, given);
        }
      }
    }

    @Override
    public void deregister(Instance given, Session session) throws NacosException {
      takeBack();
    }

    /**
     * Dubbo calls an unhealthy instance, but not one that says it is disabled or has no revision.
     */
    @Override
    public void makeUncallable(Instance trial) {
      trial.getMetadata().remove(Subscription.REVISION);
      trial.addMetadata("enabled", "false");
    }
  }
}
