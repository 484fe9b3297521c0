package worker;

import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Profile("scheduled")
class ScheduledWork {
  private static final String EACH_SECOND = "* * * * * *";

  @Autowired private Journal journal;

  @Scheduled(cron = EACH_SECOND)
  @PostMapping("/invoice")
  void invoice() {
    journal.run("scheduled");
  }

  /** From Spring 6.1 on. */
  @Component
  @Profile("scheduled-once")
  static class Once {
    @Autowired private Journal journal;

    @Scheduled(initialDelay = 100)
    void migrate() {
      journal.run("scheduled-once");
    }
  }

  /** The other ways to declare a job. */
  @Component
  @Profile("scheduled-variants")
  static class Variants {
    @Autowired private Journal journal;

    @Async
    @Scheduled(cron = EACH_SECOND)
    public void report() {
      journal.run("scheduled-async");
    }

    @Scheduled(fixedDelay = 86_400_000)
    public void daily() {
      journal.run("scheduled-daily");
    }

    @Async
    @Scheduled(fixedRate = 86_400_000, initialDelay = 100)
    public void warmUp() {
      journal.run("scheduled-daily-async");
    }

    @Scheduled(cron = EACH_SECOND)
    @SchedulerLock(name = "closeBooks")
    public void closeBooks() {
      journal.run("scheduled-locked");
    }

    @Bean
    static SchedulingConfigurer configured(Journal journal) {
      return tasks -> tasks.addCronTask(() -> journal.run("scheduled-configured"), EACH_SECOND);
    }
  }
}
