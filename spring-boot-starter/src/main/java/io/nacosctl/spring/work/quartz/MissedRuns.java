package io.nacosctl.spring.work.quartz;

import static org.quartz.Trigger.CompletedExecutionInstruction.NOOP;
import static org.quartz.Trigger.MISFIRE_INSTRUCTION_IGNORE_MISFIRE_POLICY;

import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.quartz.Calendar;
import org.quartz.CalendarIntervalTrigger;
import org.quartz.JobPersistenceException;
import org.quartz.SimpleTrigger;
import org.quartz.Trigger.TriggerState;
import org.quartz.TriggerBuilder;
import org.quartz.TriggerKey;
import org.quartz.spi.JobStore;
import org.quartz.spi.OperableTrigger;
import org.quartz.spi.TriggerFiredResult;

/**
 * What falls due in an in-memory store while the instance is offline. A trigger's last firing is
 * kept, the first of an interval is made up, and the others pass unrun.
 */
final class MissedRuns {
  private final JobStore store;

  /** They stay acquired, so the application can still find, pause or delete them. */
  private final Map<TriggerKey, OperableTrigger> kept = new ConcurrentHashMap<>();

  private final Map<TriggerKey, OperableTrigger> firstSkipped = new ConcurrentHashMap<>();

  MissedRuns(JobStore store) {
    this.store = store;
  }

  void miss(OperableTrigger trigger) throws JobPersistenceException {
    if (!isCurrent(trigger)) {
      return;
    }
    if (!isLastFiring(trigger)) {
      skip(trigger);
    } else if (trigger.getMisfireInstruction() == MISFIRE_INSTRUCTION_IGNORE_MISFIRE_POLICY) {
      kept.put(trigger.getKey(), trigger);
    } else {
      // Its own policy might discard it for being late. The scheduler brings it back at once.
      trigger.setMisfireInstruction(MISFIRE_INSTRUCTION_IGNORE_MISFIRE_POLICY);
      store.replaceTrigger(trigger.getKey(), trigger);
    }
  }

  boolean keeps(OperableTrigger trigger) {
    return kept.get(trigger.getKey()) == trigger;
  }

  Stream<String> keptJobs() {
    return kept.values().stream().filter(this::isCurrent).map(each -> each.getJobKey().getName());
  }

  /** Only for the scheduler's own thread, between two rounds. */
  void makeUp() throws JobPersistenceException {
    kept.values().forEach(store::releaseAcquiredTrigger);
    kept.clear();
    for (TriggerKey key : firstSkipped.keySet()) {
      OperableTrigger first = firstSkipped.remove(key);
      OperableTrigger now = store.retrieveTrigger(key);
      boolean stands = now != null && store.getTriggerState(key) == TriggerState.NORMAL;
      // One that is due anyway needs no second run.
      if (stands && now.getStartTime().equals(first.getStartTime()) && !isDue(now)) {
        OperableTrigger once =
            (OperableTrigger)
                TriggerBuilder.newTrigger()
                    .forJob(now.getJobKey())
                    .usingJobData(now.getJobDataMap())
                    .build();
        once.computeFirstFireTime(null);
        store.storeTrigger(once, false);
      }
    }
  }

  private void skip(OperableTrigger trigger) throws JobPersistenceException {
    boolean interval =
        trigger instanceof SimpleTrigger || trigger instanceof CalendarIntervalTrigger;
    if (interval && trigger.getPreviousFireTime() == null) {
      firstSkipped.put(trigger.getKey(), trigger);
    }
    for (TriggerFiredResult result : store.triggersFired(Collections.singletonList(trigger))) {
      store.triggeredJobComplete(trigger, result.getTriggerFiredBundle().getJobDetail(), NOOP);
    }
  }

  /** False if the application has deleted, replaced or paused it since it was acquired. */
  private boolean isCurrent(OperableTrigger trigger) {
    try {
      OperableTrigger stored = store.retrieveTrigger(trigger.getKey());
      return stored != null
          && Objects.equals(stored.getFireInstanceId(), trigger.getFireInstanceId())
          && store.getTriggerState(trigger.getKey()) == TriggerState.NORMAL;
    } catch (JobPersistenceException e) {
      throw new IllegalStateException(e);
    }
  }

  private boolean isLastFiring(OperableTrigger trigger) throws JobPersistenceException {
    String name = trigger.getCalendarName();
    Calendar calendar = name == null ? null : store.retrieveCalendar(name);
    OperableTrigger afterwards = (OperableTrigger) trigger.clone();
    afterwards.triggered(calendar);
    return !afterwards.mayFireAgain();
  }

  private static boolean isDue(OperableTrigger trigger) {
    return trigger.mayFireAgain()
        && trigger.getNextFireTime().getTime() <= System.currentTimeMillis();
  }
}
