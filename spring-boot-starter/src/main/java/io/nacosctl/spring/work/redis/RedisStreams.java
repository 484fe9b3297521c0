package io.nacosctl.spring.work.redis;

import io.nacosctl.spring.work.Allowed;
import io.nacosctl.spring.work.Hold;
import io.nacosctl.spring.work.Proxies;
import io.nacosctl.spring.work.WorkReport;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.stream.Consumer;
import org.springframework.data.redis.connection.stream.StreamOffset;
import org.springframework.data.redis.stream.StreamListener;
import org.springframework.data.redis.stream.StreamMessageListenerContainer;
import org.springframework.data.redis.stream.Subscription;

/**
 * Holds what Spring Data's stream containers read for a consumer group. It does so at their
 * connection, because applications start a container before it is a bean, or never make it one.
 */
public final class RedisStreams extends Hold {
  private static final String CONTAINER =
      "org.springframework.data.redis.stream.DefaultStreamMessageListenerContainer";

  private final ListableBeanFactory beans;
  private final Map<Thread, RedisReader> readers = new ConcurrentHashMap<>();

  /** By connection factory: why a container's last try to connect failed. */
  private final Map<Object, String> unreachable = new ConcurrentHashMap<>();

  public RedisStreams(ListableBeanFactory beans) {
    super("redis");
    this.beans = beans;
  }

  @Override
  public Object replace(Object bean) {
    return bean instanceof RedisConnectionFactory && usesStreams()
        ? Proxies.subclass(bean, this::connect)
        : bean;
  }

  private boolean usesStreams() {
    return Stream.of(StreamMessageListenerContainer.class, Subscription.class, StreamListener.class)
        .anyMatch(type -> beans.getBeanNamesForType(type, true, false).length > 0);
  }

  /** Everybody but a container gets the plain connection. */
  private Object connect(MethodInvocation call) throws Throwable {
    boolean polls =
        call.getMethod().getName().equals("getConnection")
            && isIn(Thread.currentThread(), CONTAINER);
    if (!polls) {
      return call.proceed();
    }
    try {
      Object connection = call.proceed();
      unreachable.remove(call.getThis());
      return Proxies.around(connection, this::command);
    } catch (RuntimeException e) {
      // By default that ends the subscription, before any read has named its stream.
      unreachable.put(call.getThis(), WorkReport.reason(e));
      throw e;
    }
  }

  private Object command(MethodInvocation call) throws Throwable {
    switch (call.getMethod().getName()) {
      case "streamCommands":
        return Proxies.around(call.proceed(), this::command);
      case "xReadGroup":
        return read(call);
      default:
        return call.proceed();
    }
  }

  private Object read(MethodInvocation call) throws Throwable {
    Object[] arguments = call.getArguments();
    String group = ((Consumer) arguments[0]).getGroup();
    StreamOffset<?> offset = ((StreamOffset<?>[]) arguments[arguments.length - 1])[0];
    String name = "redis " + new String((byte[]) offset.getKey(), StandardCharsets.UTF_8);
    if (excluded(Stream.of(name, "redis " + group))) {
      return call.proceed();
    }
    RedisReader reader = readers.get(Thread.currentThread());
    if (reader == null || !reader.name.equals(name)) {
      // It takes the place of a subscription that has ended, be it with an error.
      readers
          .values()
          .removeIf(old -> (old.name.equals(name) || !old.hasFailed()) && !old.isSubscribed());
      reader = new RedisReader(name, !isGenerated(group), this);
      readers.put(Thread.currentThread(), reader);
    }
    return reader.read(call);
  }

  @Override
  public void follow() {
    readers.values().forEach(RedisReader::follow);
  }

  @Override
  public Stream<String> running() {
    return readers.values().stream().filter(RedisReader::working).map(reader -> reader.name);
  }

  @Override
  public void describe(WorkReport report) {
    readers.values().forEach(reader -> reader.describe(report));
    if (allowed() == Allowed.ALL_WORK) {
      unreachable.values().forEach(failure -> report.notStarted("redis streams", failure));
    }
  }

  static boolean isIn(Thread thread, String className) {
    return Arrays.stream(thread.getStackTrace())
        .anyMatch(frame -> frame.getClassName().equals(className));
  }
}
