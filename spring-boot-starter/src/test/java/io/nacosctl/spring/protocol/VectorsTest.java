package io.nacosctl.spring.protocol;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.alibaba.nacos.api.naming.pojo.Instance;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

class VectorsTest {
  private static final File VECTORS =
      new File(System.getProperty("vectors", "../docs/protocol-vectors.json"));

  private static Stream<DynamicTest> each(String section, Consumer<JsonNode> check)
      throws IOException {
    JsonNode vectors = new ObjectMapper().readTree(VECTORS).required(section);
    return DynamicTest.stream(
        StreamSupport.stream(vectors.spliterator(), false), JsonNode::toString, check::accept);
  }

  @TestFactory
  Stream<DynamicTest> keys() throws IOException {
    return each(
        "keys",
        vector ->
            assertEquals(
                vector.get("key").asText() + ".intent",
                new Names(vector.get("group").asText(), vector.get("service").asText()).intent()));
  }

  @TestFactory
  Stream<DynamicTest> addresses() throws IOException {
    return each(
        "addresses",
        vector ->
            assertEquals(
                vector.get("ip").asText() + ":" + vector.get("port"),
                Part.blank(vector.get("process").asText()).toInetAddr()));
  }

  @TestFactory
  Stream<DynamicTest> digests() throws IOException {
    return each(
        "digests",
        vector -> {
          List<Instance> instances = new ArrayList<>();
          for (JsonNode pair : vector.get("instances")) {
            String address = pair.get(0).asText();
            Instance instance = new Instance();
            instance.setIp(address.substring(0, address.lastIndexOf(':')));
            instance.setPort(Integer.parseInt(address.substring(address.lastIndexOf(':') + 1)));
            instance.setWeight(pair.get(1).asDouble());
            instances.add(instance);
          }
          assertEquals(vector.get("digest").asText(), Digest.of(instances));
        });
  }

  @TestFactory
  Stream<DynamicTest> lines() throws IOException {
    return each(
        "lines",
        vector -> {
          List<Part> parts =
              Part.split(
                  vector.get("process").asText(),
                  vector.get("sequence").asLong(),
                  vector.get("text").asText());
          assertEquals(vector.get("lines").size(), parts.size());
          for (Part part : parts) {
            Instance carrier = part.toInstance(false);
            assertEquals(
                vector.get("lines").get(part.number - 1).asText(),
                carrier.getMetadata().get("report"));
            assertEquals(part.text, Part.read(carrier).text);
          }
        });
  }

  @TestFactory
  Stream<DynamicTest> clusters() throws IOException {
    return each(
        "clusters",
        vector -> {
          Instance carrier = new Instance();
          carrier.setClusterName(vector.get("cluster").asText());
          Part part = Part.read(carrier);
          assertEquals(
              vector.get("line").asText(), part.toInstance(false).getMetadata().get("report"));
          assertEquals(vector.get("cluster").asText(), part.toInstance(true).getClusterName());
        });
  }

  @TestFactory
  Stream<DynamicTest> intents() throws IOException {
    return each(
        "intents",
        vector -> {
          Map<String, String> labels = new HashMap<>();
          vector
              .get("labels")
              .fields()
              .forEachRemaining(label -> labels.put(label.getKey(), label.getValue().asText()));
          Intent entry = readOrNone(vector, labels);
          for (boolean own : new boolean[] {true, false}) {
            assertEquals(vector.get("enabled").asBoolean(own), entry.enabled(own));
          }
        });
  }

  private static Intent readOrNone(JsonNode vector, Map<String, String> labels) {
    try {
      return Intent.of(
          vector.get("intent").asText(),
          labels,
          vector.path("build").textValue(),
          vector.path("address").asText(),
          vector.path("now").asLong());
    } catch (IllegalArgumentException unreadable) {
      return Intent.NONE;
    }
  }
}
