package io.nacosctl.spring.work;

import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;

@ConfigurationProperties(WorkProperties.PREFIX)
public class WorkProperties {
  static final String PREFIX = "nacosctl.work";

  /**
   * Listeners and jobs that go on while offline, such as "job refreshRates" or "rabbit cache.*".
   */
  private List<String> exclude = new ArrayList<>();

  public List<String> getExclude() {
    return exclude;
  }

  public void setExclude(List<String> exclude) {
    this.exclude = exclude;
  }
}
