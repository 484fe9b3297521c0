package io.nacosctl.spring.nacos;

import com.alibaba.nacos.client.auth.ram.identify.CredentialService;
import com.alibaba.nacos.client.env.NacosClientProperties;
import com.alibaba.nacos.common.utils.VersionUtils;
import io.nacosctl.spring.protocol.Names;
import java.lang.reflect.Field;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Puts the process id in the Nacos client's name, before any bean can create a client. Nacos 2.x
 * tells two subscribers on one host apart only by that name.
 */
public final class ClientName implements BeanFactoryPostProcessor {
  private static final String PROPERTY = "project.name";

  public final String process = Names.newProcessId();
  public final String application;

  public ClientName(String application) {
    this.application = application;
  }

  /** Sets it in the client's own settings, since Sentinel and others read the system property. */
  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
    boolean hasOwnAgent = extendOldAgent();
    try {
      String given = System.getProperty(PROPERTY);
      if (given != null) {
        CredentialService.getInstance(); // picks its key file by the name, once
      }
      String name = (given != null ? given : application).replaceAll("[^A-Za-z0-9_.-]", "_");
      NacosClientProperties.PROTOTYPE.setProperty(PROPERTY, name + "." + process);
    } catch (LinkageError e) {
      if (!hasOwnAgent) {
        LogFactory.getLog(ClientName.class)
            .info(
                "This Nacos client cannot be given a unique name, so on Nacos 2.x nacosctl may not confirm it");
      }
    }
  }

  /** Older clients do not send their name in the label that Nacos 2.5 reads. */
  private boolean extendOldAgent() {
    try {
      if (!String.valueOf(VersionUtils.version).matches("2\\.[0-3]\\..*")) {
        return false;
      }
      Field agent = VersionUtils.class.getDeclaredField("clientVersion");
      agent.setAccessible(true);
      agent.set(null, agent.get(null) + "." + process);
      return true;
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      return false;
    }
  }
}
