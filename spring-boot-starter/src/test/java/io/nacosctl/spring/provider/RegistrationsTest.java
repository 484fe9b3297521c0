package io.nacosctl.spring.provider;

import static org.assertj.core.api.Assertions.assertThat;

import io.nacosctl.spring.protocol.Report;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class RegistrationsTest {
  private final Registrations registrations = new Registrations();

  @Test
  void theFirstNamesTheOthersAndTheyNameIt() {
    Identity http = add("public", "orders", 80);
    Identity application = add("public", "orders-rpc", 20880);
    Identity anInterface = add("public", "providers:Orders::", 20880);
    assertThat(named(http)).containsExactly(application.asEntry(), anInterface.asEntry());
    assertThat(named(anInterface)).containsExactly(http.asEntry());
  }

  @Test
  void whatAnotherNamespaceHoldsIsNotCovered() {
    Identity http = add("public", "orders", 80);
    add("rpc", "orders", 20880);
    assertThat(named(http)).isEmpty();
    assertThat(report(http).text("not_held")).contains("namespace rpc");
  }

  @Test
  void aListThatDoesNotFitSaysSo() {
    Identity http = add("public", "orders", 80);
    for (int i = 0; i < 500; i++) {
      add("public", "providers:com.example.shop.Orders" + i + ":1.0.0:", 20880);
    }
    assertThat(named(http)).endsWith(Collections.singletonMap("service", "*"));
    assertThat(report(http).toJson().length()).isLessThan(8000);
  }

  private Identity add(String namespace, String service, int port) {
    Identity identity = Identities.of(namespace, service, port);
    registrations.add(identity);
    return identity;
  }

  private Report report(Identity identity) {
    Report report = new Report();
    registrations.describe(identity, report);
    return report;
  }

  private List<Object> named(Identity identity) {
    return new ArrayList<>(report(identity).list("registrations"));
  }
}
