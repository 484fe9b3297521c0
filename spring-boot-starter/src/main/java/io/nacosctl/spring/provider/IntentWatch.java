package io.nacosctl.spring.provider;

import com.alibaba.nacos.api.NacosFactory;
import com.alibaba.nacos.api.config.ConfigService;
import com.alibaba.nacos.api.config.listener.AbstractListener;
import com.alibaba.nacos.api.config.listener.Listener;
import com.alibaba.nacos.api.exception.NacosException;
import io.nacosctl.spring.nacos.NacosClient;
import io.nacosctl.spring.protocol.Intent;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Preview;
import io.nacosctl.spring.support.FailureLog;
import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.support.Loop;
import io.nacosctl.spring.support.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;

/** Keeps this version's entry of the intent at hand. */
final class IntentWatch {
  private static final Duration FIRST_READ = Duration.ofSeconds(15);
  private static final long TIMEOUT_MS = 3000;
  private static final long RETRY_MS = 1000;
  private static final long SAFETY_POLL_MS = 30_000;

  /** Nacos serves a config about 100 ms after it was written. */
  private static final long STORED_MS = 200;

  private final NacosClient client;
  final Identity identity;
  private final String dataId;
  private final List<Runnable> onChange = new CopyOnWriteArrayList<>();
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
  private final AtomicBoolean closed = new AtomicBoolean();
  private ConfigService config;
  private volatile Intent entry = Intent.NONE;
  private volatile String error = "";
  private volatile boolean hasCanary;
  private volatile Preview preview = Preview.NONE;

  /** Whether Nacos has ever answered, be it with a refusal. */
  private volatile boolean answered;

  private volatile boolean makeDo;
  private boolean lastAnswered;
  private boolean triedDisk;

  IntentWatch(NacosClient client, Identity identity) {
    this.client = client;
    this.identity = identity;
    this.dataId = identity.names().intent();
  }

  /** Returns once Nacos has answered, be it with a refusal, or after a bounded wait. */
  IntentWatch start() {
    loop.wake();
    Threads.await(() -> answered, FIRST_READ);
    makeDo = !answered && entry.enabled(!identity.startsOffline);
    return this;
  }

  void onChange(Runnable listener) {
    onChange.add(listener);
  }

  void refresh() {
    loop.wake();
  }

  /**
   * Runs {@code then} on this watch's thread once Nacos has answered again. An instance that
   * started online with no answer does not wait for one, or an outage would stop all its work.
   */
  void readAgain(Runnable then) {
    thread.schedule(() -> readUntilAnswered(then), STORED_MS, TimeUnit.MILLISECONDS);
  }

  private void readUntilAnswered(Runnable then) {
    read();
    if (!error.isEmpty()) {
      loop.wake();
    }
    if (lastAnswered || makeDo && !answered) {
      then.run();
    } else {
      thread.schedule(() -> readUntilAnswered(then), RETRY_MS, TimeUnit.MILLISECONDS);
    }
  }

  /** The entry after one more attempt to read it. */
  Intent readNow() {
    try {
      thread.submit(this::read).get(2 * TIMEOUT_MS, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException e) {
      loop.wake();
    }
    return entry;
  }

  boolean hasAnswered() {
    return answered;
  }

  /** Whether any version of the service is a canary, as last read. */
  boolean hasCanary() {
    return hasCanary;
  }

  /** As last read. */
  Intent entry() {
    return entry;
  }

  /** Null if the last read failed. */
  Intent entryIfRead() {
    return error.isEmpty() ? entry : null;
  }

  /** As last read. */
  Preview preview() {
    return preview;
  }

  /** Why the last read failed; empty if it did not. */
  String error() {
    return error;
  }

  /** Each registration that follows it closes it. */
  void close() {
    if (closed.getAndSet(true)) {
      return;
    }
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
    List<Object> before = Arrays.asList(entry, error, hasCanary, preview.toString());
    long next = SAFETY_POLL_MS;
    try {
      // Unlike getConfig, this fails where that would quietly answer from a snapshot on disk.
      String json = config().getConfigAndSignListener(dataId, Names.GROUP, TIMEOUT_MS, listener);
      entry = entryIn(json);
      hasCanary = Intent.hasCanary(json);
      preview = Preview.of(json, identity.labels, identity.address);
      error = "";
      lastAnswered = true;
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
      lastAnswered = denied || malformed || e instanceof LinkageError;
      next = denied || malformed ? 5 * RETRY_MS : RETRY_MS;
    }
    answered |= lastAnswered;
    if (!answered && !triedDisk) {
      triedDisk = true;
      entry = lastOnDisk();
    }
    if (!before.equals(Arrays.asList(entry, error, hasCanary, preview.toString()))) {
      onChange.forEach(Runnable::run);
    }
    return next;
  }

  /** What an earlier process on this host read, if the client has kept it. */
  private Intent lastOnDisk() {
    try {
      String json = config().getConfig(dataId, Names.GROUP, TIMEOUT_MS);
      return entryIn(json);
    } catch (NacosException | RuntimeException e) {
      return Intent.NONE;
    }
  }

  private Intent entryIn(String json) {
    long now = Instant.now().getEpochSecond();
    return Intent.of(json, identity.labels, identity.build, identity.address, now);
  }

  private ConfigService config() throws NacosException {
    if (config == null) {
      Properties properties = client.properties();
      // On two cores a 3.0 client has two threads, both always taken, and never logs in again.
      properties.setProperty("clientWorkerThreadCount", "3");
      config = NacosFactory.createConfigService(properties);
      // A 3.x client calls the default namespace "public", which for config on Nacos 2.x is
      // another.
      if ("public".equals(Fields.find(config, "worker.agent.tenant"))) {
        Fields.trySet(config, "worker.agent.tenant", "");
        Fields.trySet(config, "namespace", ""); // by which it finds its copy on disk
      }
    }
    return config;
  }
}
