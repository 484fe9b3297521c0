package io.nacosctl.spring.provider;

import static java.util.Collections.emptyList;
import static java.util.Collections.emptyMap;
import static java.util.Collections.emptySet;
import static java.util.Collections.singleton;
import static java.util.Collections.singletonList;
import static java.util.Collections.singletonMap;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.protocol.Digest;
import io.nacosctl.spring.protocol.Report;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ConsumersHoldingTest {
  private static final String PROCESS = "3f9a0c11d2e4";

  private final Set<String> goodbyes = new HashSet<>();
  private final ConsumersHolding consumers =
      new ConsumersHolding(null, Identities.of("public", "orders", 80), goodbyes::contains);

  private void reports(Report report) {
    consumers.take(emptyList(), singletonMap(PROCESS, report));
  }

  @Test
  void aConsumerWhoseReportVanishedHoldsOnUntilItsGoodbye() {
    Instance leaving = new Instance();
    leaving.setIp("127.0.0.1");
    leaving.setPort(80);
    reports(new Report().with("list", Digest.of(singletonList(leaving))));
    consumers.take(emptyList(), emptyMap());
    assertEquals(singleton(PROCESS), consumers.holders(emptySet()));
    goodbyes.add(PROCESS);
    assertEquals(emptySet(), consumers.holders(emptySet()));
  }

  @Test
  void aCallerLetsGoByReportingAListWithoutTheAddress() {
    reports(new Report().with("list", Digest.of(emptyList())));
    assertEquals(emptySet(), consumers.holders(singleton(PROCESS)));
  }

  @Test
  void aWatcherHoldsOnOnlyIfItHasCalled() {
    reports(new Report().with("watching", true));
    assertEquals(emptySet(), consumers.holders(emptySet()));
    assertEquals(singleton(PROCESS), consumers.holders(singleton(PROCESS)));
  }
}
