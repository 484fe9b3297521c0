package worker;

import org.quartz.CronScheduleBuilder;
import org.quartz.JobBuilder;
import org.quartz.JobDetail;
import org.quartz.JobExecutionContext;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.SimpleScheduleBuilder;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;
import org.quartz.TriggerKey;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.context.event.ApplicationStartedEvent;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.quartz.QuartzJobBean;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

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

  /** Jobs that fall due once, or once a day. Each is journalled under its own name. */
  @RestController
  @Profile("quartz-rare")
  static class Rare {
    @Autowired private Scheduler scheduler;

    @EventListener(ApplicationStartedEvent.class)
    void atStartUp() throws SchedulerException {
      once("quartz-once");
      schedule("quartz-daily", SimpleScheduleBuilder.repeatHourlyForever(24));
    }

    /** Its policy discards it if it is late. */
    @PostMapping("/quartz/once")
    void once(@RequestParam String kind) throws SchedulerException {
      schedule(
          kind,
          SimpleScheduleBuilder.simpleSchedule()
              .withMisfireHandlingInstructionNextWithRemainingCount());
    }

    @PostMapping("/quartz/cancel")
    void cancel(@RequestParam String kind) throws SchedulerException {
      Assert.state(scheduler.unscheduleJob(TriggerKey.triggerKey(kind)), "It is gone");
    }

    private void schedule(String kind, SimpleScheduleBuilder when) throws SchedulerException {
      scheduler.scheduleJob(
          JobBuilder.newJob(Named.class).withIdentity(kind).build(),
          TriggerBuilder.newTrigger().withIdentity(kind).withSchedule(when).build());
    }
  }

  public static class Named extends QuartzJobBean {
    @Autowired private Journal journal;

    @Override
    protected void executeInternal(JobExecutionContext run) {
      journal.run(run.getJobDetail().getKey().getName());
    }
  }

  public static class Settle extends QuartzJobBean {
    @Autowired private Journal journal;

    @Override
    protected void executeInternal(JobExecutionContext run) {
      journal.handle("quartz", run.getScheduledFireTime().toInstant().getEpochSecond());
    }
  }
}
