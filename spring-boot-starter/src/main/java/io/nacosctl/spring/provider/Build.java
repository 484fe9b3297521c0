package io.nacosctl.spring.provider;

import io.nacosctl.spring.NacosctlProperties;
import java.io.IOException;
import java.util.Map;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.info.BuildProperties;
import org.springframework.boot.info.GitProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.util.StringUtils;

final class Build {
  private static final String LABEL = "build";

  private Build() {}

  /** What tells this build from another with the same version label, or null. */
  static String id(
      ApplicationContext context, NacosctlProperties settings, Map<String, String> labels) {
    if (StringUtils.hasText(settings.getBuild())) {
      return settings.getBuild();
    }
    if (StringUtils.hasText(labels.get(LABEL))) {
      return labels.get(LABEL);
    }
    GitProperties git = context.getBeanProvider(GitProperties.class).getIfUnique();
    if (git != null && git.getCommitId() != null && !"true".equals(git.get("dirty"))) {
      return git.getCommitId();
    }
    BuildProperties build = context.getBeanProvider(BuildProperties.class).getIfUnique();
    if (build != null && build.getTime() != null) {
      return build.getVersion() + " " + build.getTime();
    }
    try {
      return CodeHash.of(CodeHash.classPath(context.getClassLoader()));
    } catch (IOException | RuntimeException e) {
      LogFactory.getLog(Build.class)
          .warn("nacosctl cannot tell this build from others. Set nacosctl.build. The cause: " + e);
      return null;
    }
  }
}
