package io.nacosctl.spring.provider;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.core.env.StandardEnvironment;

class ManagementTest {
  @ParameterizedTest
  @CsvSource({
    "/shop/actuator, , true",
    "/shop/actuator/health, , true",
    "/shop/actuators, , false",
    "/shop/healthz, , true",
    "/shop/health/records, , false",
    "/shop/ops/ping, , true",
    "/shop/orders, kube-probe/1.31, true",
    "/shop/info, application/vnd.spring-boot.actuator.v2+json, true",
    "/shop/orders, curl/8, false"
  })
  void tellsProbesFromCalls(String path, String header, boolean management) {
    Management paths = new Management(new StandardEnvironment(), Arrays.asList("ops/", "/"));
    assertEquals(management, paths.covers(path, "/shop".length(), name -> header));
  }
}
