package io.nacosctl.spring.provider;

import io.nacosctl.spring.NacosctlProperties;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.info.BuildProperties;
import org.springframework.boot.info.GitProperties;
import org.springframework.util.StringUtils;

final class Build {
  private Build() {}

  /** What tells this build from another with the same version label, or null. */
  static String id(BeanFactory beans, NacosctlProperties settings) {
    if (StringUtils.hasText(settings.getBuild())) {
      return settings.getBuild();
    }
    GitProperties git = beans.getBeanProvider(GitProperties.class).getIfUnique();
    if (git != null && git.getCommitId() != null) {
      return git.getCommitId();
    }
    BuildProperties build = beans.getBeanProvider(BuildProperties.class).getIfUnique();
    return build == null || build.getTime() == null
        ? null
        : build.getVersion() + " " + build.getTime();
  }
}
