package io.nacosctl.spring.provider;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.protocol.Digest;
import io.nacosctl.spring.protocol.Report;
import io.nacosctl.spring.support.Threads;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.ApplicationAvailabilityBean;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.ReadinessState;

class ReadinessTest {
  private static final List<Instance> WITHOUT = Arrays.asList(instance(1));
  private static final List<Instance> WITH = Arrays.asList(instance(1), instance(2));

  private final Readiness readiness =
      new Readiness(null, Identities.of("public", "orders", 2), Duration.ofHours(1));

  static final class Indicator {
    ApplicationAvailability applicationAvailability;
  }

  private static Instance instance(int port) {
    Instance instance = new Instance();
    instance.setIp("127.0.0.1");
    instance.setPort(port);
    return instance;
  }

  private static Report holding(List<Instance> instances) {
    return new Report().with("stack", "spring").with("list", Digest.of(instances));
  }

  private boolean isReady(List<Instance> listed, Report consumer) {
    readiness.take(listed, Collections.singletonMap("3f9a0c11d2e4", consumer));
    return readiness.isReady();
  }

  @Test
  void itWaitsForNacosAndForEachConsumerThatVouches() {
    assertFalse(readiness.isReady());
    assertFalse(isReady(WITHOUT, holding(WITHOUT)));
    assertFalse(isReady(WITH, holding(WITHOUT)));
    assertFalse(isReady(WITH, new Report()));
    assertTrue(isReady(WITH, holding(WITH)));
  }

  @Test
  void aWatcherAndOneThatCannotVouchHoldNothing() {
    assertTrue(isReady(WITH, holding(WITHOUT).with("watching", true)));
    assertTrue(isReady(WITH, new Report().with("stack", "spring").with("why", "Ribbon")));
  }

  @Test
  void theLimitEndsTheWaitWithNoWordFromNacos() {
    Readiness limited =
        new Readiness(null, Identities.of("public", "orders", 2), Duration.ofMillis(50));
    assertTrue(Threads.await(limited::isReady, Duration.ofMinutes(1)));
  }

  @Test
  void theProbeNeverSaysMoreThanTheApplication() {
    ApplicationAvailabilityBean own = new ApplicationAvailabilityBean();
    Indicator indicator = new Indicator();
    indicator.applicationAvailability = own;
    StaticListableBeanFactory beans = new StaticListableBeanFactory();
    beans.addBean("readinessStateHealthIndicator", new Object());
    assertFalse(ReadinessProbe.hold(beans, readiness));
    beans.addBean("readinessStateHealthIndicator", indicator);
    assertTrue(ReadinessProbe.hold(beans, readiness));

    own.onApplicationEvent(new AvailabilityChangeEvent<>(this, ReadinessState.ACCEPTING_TRAFFIC));
    assertEquals(
        ReadinessState.REFUSING_TRAFFIC, indicator.applicationAvailability.getReadinessState());
    assertTrue(isReady(WITH, holding(WITH)));
    for (ReadinessState state : ReadinessState.values()) {
      own.onApplicationEvent(new AvailabilityChangeEvent<>(this, state));
      assertEquals(state, indicator.applicationAvailability.getReadinessState());
    }
  }
}
