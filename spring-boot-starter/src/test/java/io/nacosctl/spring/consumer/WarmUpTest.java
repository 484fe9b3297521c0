package io.nacosctl.spring.consumer;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

class WarmUpTest {
  private static final ObjectMapper JSON = new ObjectMapper();

  @TestFactory
  Stream<DynamicTest> vectors() throws IOException {
    File file = new File(System.getProperty("vectors", "../docs/protocol-vectors.json"));
    return DynamicTest.stream(
        StreamSupport.stream(JSON.readTree(file).required("warm_ups").spliterator(), false),
        vector -> vector.get("about").asText(),
        WarmUpTest::check);
  }

  private static void check(JsonNode vector) {
    WarmUp warmUp = new WarmUp();
    for (JsonNode event : vector.get("events")) {
      long now = event.get("at").asLong() - 30_000; // the clock may be negative
      if (event.has("signal")) {
        warmUp.signalled(event.get("signal").asText(), now);
      } else if (event.has("list")) {
        Set<String> addresses = new HashSet<>();
        event.get("list").forEach(each -> addresses.add(each.asText()));
        warmUp.listed(addresses, now);
      } else {
        assertEquals(event.get("factors"), JSON.valueToTree(warmUp.factors(now)), event::toString);
      }
    }
    assertEquals(vector.get("last").asLong(), warmUp.lastSignal());
  }
}
