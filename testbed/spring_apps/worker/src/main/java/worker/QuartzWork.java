package worker;

import org.quartz.CronScheduleBuilder;
import org.quartz.JobBuilder;
import org.quartz.JobDetail;
import org.quartz.JobExecutionContext;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.scheduling.quartz.QuartzJobBean;

@Configuration(proxyBeanMethods = false)
@Profile("quartz")
class QuartzWork {
  @Bean
  JobDetail settle() {
    return JobBuilder.newJob(Settle.class).withIdentity("settle").storeDurably().build();
  }

  @Bean
  Trigger eachSecond() {
    return TriggerBuilder.newTrigger()
        .forJob("settle")
        .withIdentity("eachSecond")
        .withSchedule(CronScheduleBuilder.cronSchedule("* * * * * ?"))
        .build();
  }

  public static class Settle extends QuartzJobBean {
    @Autowired private Journal journal;

    @Override
    protected void executeInternal(JobExecutionContext run) {
      journal.handle("quartz", run.getScheduledFireTime().toInstant().getEpochSecond());
    }
  }
}
