package io.nacosctl.spring;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.convert.DurationUnit;

@ConfigurationProperties("nacosctl")
public class NacosctlProperties {
  /** The longest that shutdown waits for callers and work. The default outlasts a stock caller. */
  @DurationUnit(ChronoUnit.SECONDS)
  private Duration shutdownTimeout = Duration.ofSeconds(45);

  /** More paths that, with all below them, are probes or scrapes and not calls. */
  private List<String> managementPaths = new ArrayList<>();

  /** An id of this build. By default from git.properties or build-info.properties. */
  private String build;

  public Duration getShutdownTimeout() {
    return shutdownTimeout;
  }

  public void setShutdownTimeout(Duration shutdownTimeout) {
    this.shutdownTimeout = shutdownTimeout;
  }

  public List<String> getManagementPaths() {
    return managementPaths;
  }

  public void setManagementPaths(List<String> managementPaths) {
    this.managementPaths = managementPaths;
  }

  public String getBuild() {
    return build;
  }

  public void setBuild(String build) {
    this.build = build;
  }
}
