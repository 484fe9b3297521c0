package io.nacosctl.spring.provider;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import com.alibaba.nacos.api.NacosFactory;
import com.alibaba.nacos.api.config.ConfigService;
import com.alibaba.nacos.api.config.listener.AbstractListener;
import com.alibaba.nacos.api.config.listener.Listener;
import com.alibaba.nacos.api.exception.NacosException;
import io.nacosctl.spring.protocol.Intent;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.support.FailureLog;
import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.support.Loop;
import io.nacosctl.spring.support.Threads;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Keeps this version's entry of the intent at hand. */
final class IntentWatch {
  private static final Duration FIRST_READ = Duration.ofSeconds(15);
  private static final long TIMEOUT_MS = 3000;
  private static final long RETRY_MS = 1000;
  private static final long SAFETY_POLL_MS = 30_000;

  /** Nacos serves a config about 100 ms after it was written. */
  private static final long STORED_MS = 200;

  private final NacosDiscoveryProperties discovery;
  private final Map<String, String> labels;
  private final String dataId;
  private final Runnable onChange;
  private final ScheduledExecutorService thread = Threads.pool("intent", 1);
  private final Loop loop = new Loop(thread, this::read);
  private final FailureLog failures = new FailureLog("read the intent");
  private final Listener listener =
      new AbstractListener() {
        @Override
        public void receiveConfigInfo(String content) {
          loop.wake();
        }
      };
  private ConfigService config;
  private volatile Intent entry = Intent.NONE;
  private volatile String error = "";
  private volatile boolean answered;

  IntentWatch(NacosDiscoveryProperties discovery, Map<String, String> labels, Runnable onChange) {
    this.discovery = discovery;
    this.labels = labels;
    this.dataId = new Names(discovery.getGroup(), discovery.getService()).intent();
    this.onChange = onChange;
  }

  /** Returns once Nacos has answered, be it with a refusal, or after a bounded wait. */
  void start() {
    loop.wake();
    Threads.await(() -> answered, FIRST_READ);
  }

  void refresh() {
    loop.wake();
  }

  /** Runs {@code then} after one more attempt, on this watch's thread. */
  void readAgain(Runnable then) {
    thread.schedule(
        () -> {
          read();
          then.run();
          if (!error.isEmpty()) {
            loop.wake();
          }
        },
        STORED_MS,
        TimeUnit.MILLISECONDS);
  }

  /** As last read. */
  Intent entry() {
    return entry;
  }

  /** Why the last read failed; empty if it did not. */
  String error() {
    return error;
  }

  void close() {
    loop.stop();
    thread.submit(
        () -> {
          if (config != null) {
            config.shutDown();
          }
          thread.shutdownNow();
          return null;
        });
  }

  private long read() {
    Intent before = entry;
    String errorBefore = error;
    long next = SAFETY_POLL_MS;
    try {
      // Unlike getConfig, this fails where that would quietly answer from a snapshot on disk.
      entry =
          Intent.of(
              config().getConfigAndSignListener(dataId, Names.GROUP, TIMEOUT_MS, listener), labels);
      error = "";
      answered = true;
      failures.over();
    } catch (NacosException | RuntimeException | LinkageError e) {
      failures.failed(e);
      boolean denied =
          e instanceof NacosException
              && ((NacosException) e).getErrCode() == NacosException.NO_RIGHT;
      boolean malformed = e instanceof IllegalArgumentException;
      error =
          denied
              ? "no permission to read config in the group " + Names.GROUP
              : String.valueOf(e.getMessage());
      answered |= denied || malformed || e instanceof LinkageError;
      next = denied || malformed ? 5 * RETRY_MS : RETRY_MS;
    }
    if (entry != before || !error.equals(errorBefore)) {
      onChange.run();
    }
    return next;
  }

  private ConfigService config() throws NacosException {
    if (config == null) {
      Properties properties = discovery.getNacosProperties();
      // On two cores a 3.0 client has two threads, both always taken, and never logs in again.
      properties.setProperty("clientWorkerThreadCount", "3");
      config = NacosFactory.createConfigService(properties);
      // A 3.x client calls the default namespace "public", which for config on Nacos 2.x is
      // another.
      if ("public".equals(Fields.find(config, "worker.agent.tenant"))) {
        Fields.trySet(config, "worker.agent.tenant", "");
      }
    }
    return config;
  }
}
