package worker;

import com.xxl.job.core.context.XxlJobHelper;
import com.xxl.job.core.executor.impl.XxlJobSpringExecutor;
import com.xxl.job.core.handler.annotation.XxlJob;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

@Component
@Profile("xxl-job")
class XxlWork {
  @Autowired private Journal journal;

  @Bean
  static XxlJobSpringExecutor executor(Environment settings) {
    var executor = new XxlJobSpringExecutor();
    executor.setAdminAddresses(settings.getProperty("xxl.admin"));
    executor.setAccessToken(settings.getProperty("xxl.token"));
    executor.setAppname("worker");
    executor.setIp("127.0.0.1");
    executor.setPort(settings.getRequiredProperty("xxl.port", Integer.class));
    executor.setLogPath("xxl-job");
    return executor;
  }

  @XxlJob("reconcile")
  public void reconcile() {
    journal.handle("xxl-job", XxlJobHelper.getJobParam());
  }
}
