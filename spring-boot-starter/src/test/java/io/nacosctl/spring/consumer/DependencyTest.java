package io.nacosctl.spring.consumer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.consumer.Call.Attempt;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.nacos.Companions;
import io.nacosctl.spring.nacos.Sessions;
import io.nacosctl.spring.nacos.SpringCloudClient;
import io.nacosctl.spring.protocol.Report;
import io.nacosctl.spring.support.Threads;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.Properties;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.cloud.loadbalancer.core.RoundRobinLoadBalancer;
import org.springframework.cloud.loadbalancer.core.SameInstancePreferenceServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.support.SimpleObjectProvider;

class DependencyTest {
  private static final String PROCESS = "3f9a0c11d2e4";

  private static final long STANDING_MS = 300;

  private final Companion companion = companion();
  private Dependency orders = dependency(60_000);

  /** One that is closed, and so never asks Nacos. */
  private static Companion companion() {
    NacosDiscoveryProperties discovery =
        new NacosDiscoveryProperties() {
          @Override
          public Properties getNacosProperties() {
            return new Properties();
          }
        };
    Companion companion =
        new Companions(PROCESS, "checkout").add(new SpringCloudClient(discovery, null));
    companion.close();
    return companion;
  }

  private Dependency dependency(long standingAfter) {
    return new Dependency(companion, "DEFAULT_GROUP", "orders", standingAfter, null);
  }

  private void eventually(BooleanSupplier condition) {
    assertTrue(Threads.await(condition, Duration.ofMinutes(1)));
  }

  private static Instance labelled(int port, String... labels) {
    Instance instance = instance("127.0.0.1", port, 1);
    for (int i = 0; i < labels.length; i += 2) {
      instance.addMetadata(labels[i], labels[i + 1]);
    }
    return instance;
  }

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
  void aCallToAnUnlistedAddressEndsTheVouchingUntilNacosListsIt() {
    list(1);
    Call call = orders.open();
    call.send(at(9));
    call.end();
    Report first = report();
    assertTrue(first.text("list").isEmpty() || first.list("busy").contains("127.0.0.1:9"));

    eventually(() -> report().text("list").isEmpty());
    assertTrue(report().text("why").contains("127.0.0.1:9"));
    assertNull(orders.open().send(at(1)).header);

    list(1, 9);
    assertFalse(report().text("list").isEmpty());
  }

  @Test
  void aChoiceOfARemovedInstanceGoesToTheOneMostLikeIt() {
    Instance tagged = labelled(2, "version", "v1", "tag", "alice");
    list(labelled(1, "version", "v1", "zone", "east"), tagged);
    list(
        tagged,
        labelled(3, "version", "v2", "zone", "west"),
        labelled(4, "version", "v2", "zone", "east"));

    for (int i = 0; i < 10; i++) {
      Attempt attempt = orders.open().send(URI.create("http://127.0.0.1:1/a%2Fb?c=%26"));
      assertEquals("http://127.0.0.1:4/a%2Fb?c=%26", attempt.uri.toString());
      assertEquals(PROCESS + " 127.0.0.1:4", attempt.header);
    }
    assertBusy("[]");
  }

  @Test
  void withNoInstanceLeftAnOwnBalancerIsLeftAloneAndIsNotVouchedFor() {
    list(1);
    orders.balanced(false, false);
    orders.accept(Collections.emptyList(), Sessions.first());

    assertEquals("", report().text("list"));
    assertEquals(at(1), orders.open().send(at(1)).uri);
  }

  @Test
  void aCallThatIsLostWhileChoosingLetsGoAndCannotReachTheRemovedInstance() {
    list(1);
    Call lost = orders.open();
    list(2);

    eventually(() -> report().list("busy").isEmpty());

    assertEquals(at(2), lost.send(at(1)).uri);
  }

  @Test
  void aCallThatIsOpenedAfterItsClientHungUpHoldsNothing() {
    list(1);
    CallSlot slot = new CallSlot();
    slot.close();
    Call late = slot.open(orders);
    late.send(at(1));
    list(2);

    assertBusy("[]");
    assertTrue(orders.claims.isEmpty());
  }

  @Test
  void streamsAndUnreadResponsesStopHoldingButASlowAnswerDoesNot() {
    orders = dependency(STANDING_MS);
    list(1, 2, 3);
    Attempt slow = orders.open().send(at(1));
    slow.answered("application/json");
    Attempt stream = orders.open().send(at(2));
    stream.answered("text/event-stream;charset=UTF-8");
    Attempt unread = orders.open().send(at(3));
    unread.unread();
    list(4);

    eventually(() -> report().list("busy").size() == 1);
    assertBusy("[127.0.0.1:1]");
    assertEquals("[127.0.0.1:2]", report().list("streams").toString());

    unread.reading();
    assertBusy("[127.0.0.1:1, 127.0.0.1:3]");
    Stream.of(slow, stream, unread).forEach(Attempt::finish);
    assertBusy("[]");
    assertEquals("[]", report().list("streams").toString());
  }

  @Test
  void agesAreThoseOfTheOldestCallsAndChangeSeldom() {
    CallsInFlight calls = new CallsInFlight(60_000);
    calls.add("a:1", 9_999, false);
    calls.add("b:1", 1_000, false);
    calls.add("b:1", 59_000, true);
    calls.add("c:1", 179_000, false);
    calls.add("c:1", 900_000, true);
    Report report = new Report();
    calls.describe(report);

    assertEquals(
        "{'busy':['a:1','b:1','c:1'],'ages':{'b:1':50,'c:1':120}}",
        report.toJson().replace('"', '\''));
  }

  @Test
  void aStockBalancerKeepsItsSameInstancePreference() {
    list(1, 2, 3);
    ServiceInstanceListSupplier same =
        new SameInstancePreferenceServiceInstanceListSupplier(new LiveList(orders, Duration.ZERO));
    RoundRobinLoadBalancer balancer =
        new RoundRobinLoadBalancer(new SimpleObjectProvider<>(same), "orders");
    assertTrue(
        StockBalancer.wrapSupplier(
            balancer, given -> new ByWeight(given, orders, ByWeight.Balancer.IS_OVERRULED)));

    assertEquals(
        1,
        IntStream.range(0, 6)
            .map(turn -> balancer.choose().block().getServer().getPort())
            .distinct()
            .count());
  }

  @Test
  void itIsWatchingUntilItsFirstCall() {
    list(1);
    orders.watch(Doubt.OTHER_PROTOCOL);
    assertEquals("true", report().text("watching"));
    assertEquals("", report().text("list"));

    assertEquals(PROCESS + " 127.0.0.1:1", orders.open().send(at(1)).header);

    assertEquals("", report().text("watching"));
    assertFalse(report().text("list").isEmpty());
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
    Instance mislabelled = instance("127.0.0.1", 1, 0.5);
    mislabelled.addMetadata("nacos.weight", "high");
    list(instance("127.0.0.1", 0, 0), mislabelled, instance("127.0.0.1", 2, 49.5));
    int[] calls = new int[3];
    IntStream.range(0, 1000).forEach(turn -> calls[orders.list().weights.pick(turn).getPort()]++);
    assertEquals(0, calls[0]);
    assertEquals(10, calls[1], 2);
  }
}
