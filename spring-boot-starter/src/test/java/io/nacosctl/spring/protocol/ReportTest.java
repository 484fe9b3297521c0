package io.nacosctl.spring.protocol;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReportTest {
  @Test
  void isAsciiAndLeavesOutWhatIsEmpty() {
    Report report =
        new Report()
            .with("app", "订单")
            .with("idle", false)
            .with("busy", Collections.emptyList())
            .with("list", null);
    assertEquals("{\"app\":\"\\u8ba2\\u5355\"}", report.toJson());
  }

  @Test
  void namesGoBeforeCallersDo() {
    Map<String, String> names =
        IntStream.range(1000, 1500)
            .boxed()
            .collect(Collectors.toMap(n -> "aaaaaaaa" + n, n -> "checkout-service at 10.0.0.1"));
    String json = new Report().with("callers", names.keySet()).with("names", names).toJson();

    assertTrue(json.length() <= Part.LONGEST_REPORT);
    assertEquals(500, Report.parse(json).list("callers").size());
  }

  @Test
  void listsThatDoNotFitSayThatThereIsMore() {
    List<String> callers =
        IntStream.range(1000, 1500)
            .mapToObj(n -> "2001:db8:aaaa:bbbb:cccc:dddd:eeee:" + n)
            .collect(Collectors.toList());
    String json =
        new Report()
            .with("state", "draining")
            .with("callers", callers)
            .with("calling", callers)
            .toJson();

    assertTrue(json.length() <= Part.LONGEST_REPORT);
    Report read = Report.parse(json);
    assertEquals("draining", read.text("state"));
    assertTrue(read.list("callers").contains(Names.MORE));
    assertTrue(read.list("calling").contains(Names.MORE));
  }
}
