package sample;

import java.net.URI;
import java.util.Map;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** Where a call goes: {@code /hello} of the service, with the query that came in. */
@Component
public class Target {
  private final String service;

  Target(@Value("${sample.calls}") String service) {
    this.service = service;
  }

  public String service() {
    return service;
  }

  public URI of(Map<String, String> query) {
    StringBuilder uri = new StringBuilder("http://");
    uri.append(query.getOrDefault("service", service)).append("/hello");
    char separator = '?';
    for (Map.Entry<String, String> parameter : query.entrySet()) {
      uri.append(separator).append(parameter.getKey()).append('=').append(parameter.getValue());
      separator = '&';
    }
    return URI.create(uri.toString());
  }
}
