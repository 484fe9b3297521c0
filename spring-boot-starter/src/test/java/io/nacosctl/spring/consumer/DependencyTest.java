package io.nacosctl.spring.consumer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.consumer.Call.Attempt;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.protocol.Report;
import io.nacosctl.spring.support.Threads;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DependencyTest {
  private static final String PROCESS = "3f9a0c11d2e4";

  private final Dependency orders =
      new Dependency(
          new Companion(PROCESS, "checkout", new NacosDiscoveryProperties(), null), "orders");

  private static Instance instance(String ip, int port, double weight) {
    Instance instance = new Instance();
    instance.setIp(ip);
    instance.setPort(port);
    instance.setWeight(weight);
    return instance;
  }

  private void list(int... ports) {
    list(
        IntStream.of(ports)
            .mapToObj(port -> instance("127.0.0.1", port, 1))
            .toArray(Instance[]::new));
  }

  private void list(Instance... instances) {
    orders.fallBackOn(Arrays.asList(instances));
  }

  private static URI at(int port) {
    return URI.create("http://127.0.0.1:" + port + "/hello");
  }

  private Report report() {
    Report report = new Report();
    orders.describe(report);
    return report;
  }

  private void assertBusy(String addresses) {
    assertEquals(addresses, report().list("busy").toString());
  }

  @Test
  void aCallThatIsStillChoosingCountsAgainstAllThatItCouldGet() {
    list(1, 2);
    Call call = orders.open();
    list(2, 3);
    list(4);
    assertBusy("[127.0.0.1:1, 127.0.0.1:2, 127.0.0.1:3]");

    call.send(at(3));
    assertBusy("[127.0.0.1:3]");
    call.end();
    assertBusy("[]");
  }

  @Test
  void aSlowCallHoldsOnlyItsOwnInstanceAndUntilItsResponseIsRead() {
    list(1, 2, 3);
    Call call = orders.open();
    Attempt attempt = call.send(at(2));
    call.chosen();
    list(2, 3);
    assertBusy("[]");
    list(3);
    assertBusy("[127.0.0.1:2]");

    attempt.finish();
    assertBusy("[]");
    assertTrue(orders.isFinished());
  }

  @Test
  void aRetryIsCoveredBetweenItsAttempts() {
    list(1, 2, 3);
    Call call = orders.open();
    Attempt first = call.send(at(1));
    call.choosing();
    list(1, 3);
    assertBusy("[127.0.0.1:2]");

    call.send(at(2));
    call.chosen();
    first.finish();
    assertBusy("[127.0.0.1:2]");
    call.end();
  }

  @Test
  void aResponseThatWasDroppedUnreadStopsCounting() {
    list(1);
    orders.open().send(at(1));
    assertTrue(
        Threads.await(
            () -> {
              System.gc();
              return orders.isFinished();
            },
            Duration.ofMinutes(1)));
  }

  @Test
  void aCallToAnUnlistedAddressEndsTheVouching() {
    list(1);
    assertFalse(report().text("list").isEmpty());
    assertNull(orders.open().send(at(9)).header);
    assertNull(orders.open().send(at(1)).header);
    assertEquals("", report().text("list"));
  }

  @Test
  void theHeaderSpellsTheAddressAsRegistered() {
    Instance both = instance("127.0.0.1", 1, 1);
    both.addMetadata("IPv6", "[::2]");
    list(both, instance("::1", 1, 1));
    assertEquals(PROCESS + " 127.0.0.1:1", orders.open().send(URI.create("http://[::2]:1")).header);
    assertEquals(PROCESS + " ::1:1", orders.open().send(URI.create("http://[::1]:1")).header);
  }

  @Test
  void tooManyBusyAddressesBecomeAStar() {
    list(IntStream.rangeClosed(1, 102).toArray());
    Call call = orders.open();
    list(1);
    assertBusy("[*]");
    call.end();
  }

  @Test
  void sharesFollowWeightsAndWeightZeroGetsNothing() {
    list(
        instance("127.0.0.1", 0, 0), instance("127.0.0.1", 1, 0.5), instance("127.0.0.1", 2, 49.5));
    int[] calls = new int[3];
    IntStream.range(0, 1000).forEach(turn -> calls[orders.roster().weights.pick(turn).getPort()]++);
    assertEquals(0, calls[0]);
    assertEquals(10, calls[1], 2);
  }
}
