package io.nacosctl.spring.work.quartz;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Jobs;
import io.nacosctl.spring.work.Proxies;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.aopalliance.intercept.MethodInvocation;
import org.quartz.JobPersistenceException;
import org.quartz.TriggerKey;
import org.quartz.core.QuartzSchedulerResources;
import org.quartz.spi.JobStore;
import org.quartz.spi.OperableTrigger;
import org.quartz.spi.TriggerFiredBundle;
import org.quartz.spi.TriggerFiredResult;

/**
 * Stands between a Quartz scheduler and its store. Offline, it leaves the triggers in a database
 * for the other nodes, and those in memory to {@link MissedRuns}. A veto would use up a cluster's
 * firing, a pause would stop every node, and after a standby a trigger may still fire.
 */
final class QuartzGate {
  private static final TriggerFiredResult NOT_FIRED =
      new TriggerFiredResult((TriggerFiredBundle) null);

  private final JobStore store;
  private final Jobs jobs;
  final MissedRuns missed;

  /** Admitted, and not yet given to a thread. Only the scheduler's own thread uses it. */
  private final Map<TriggerKey, Jobs.Run> waiting = new HashMap<>();

  private QuartzGate(JobStore store, Jobs jobs) {
    this.store = store;
    this.jobs = jobs;
    missed = new MissedRuns(store);
  }

  static QuartzGate install(QuartzSchedulerResources resources, Jobs jobs) {
    QuartzGate gate = new QuartzGate(resources.getJobStore(), jobs);
    resources.setJobStore(Proxies.around(resources.getJobStore(), gate::askStore));
    resources.setThreadPool(Proxies.around(resources.getThreadPool(), gate::askThreads));
    return gate;
  }

  @SuppressWarnings("unchecked")
  private Object askStore(MethodInvocation call) throws Throwable {
    switch (call.getMethod().getName()) {
      case "acquireNextTriggers":
        if (jobs.allowed().covers(store.supportsPersistence())) {
          missed.makeUp();
        } else if (store.supportsPersistence()) {
          return new ArrayList<>();
        }
        return call.proceed();
      case "releaseAcquiredTrigger":
        return missed.keeps((OperableTrigger) call.getArguments()[0]) ? null : call.proceed();
      case "triggersFired":
        return fire((List<OperableTrigger>) call.getArguments()[0]);
      default:
        return call.proceed();
    }
  }

  private Object askThreads(MethodInvocation call) throws Throwable {
    String method = call.getMethod().getName();
    if (method.equals("blockForAvailableThreads")) {
      // A new round. What is left of the last is jobs that failed to start.
      waiting.values().forEach(Jobs.Run::end);
      waiting.clear();
    } else if (method.equals("runInThread")) {
      call.getArguments()[0] = counted((Runnable) call.getArguments()[0]);
    }
    return call.proceed();
  }

  private Runnable counted(Runnable shell) {
    TriggerFiredBundle fired = Fields.get(shell, "firedTriggerBundle");
    Jobs.Run run = waiting.remove(fired.getTrigger().getKey());
    return () -> {
      try {
        shell.run();
      } finally {
        run.end();
      }
    };
  }

  /** One result for each trigger. The scheduler gives back those that have no bundle. */
  private List<TriggerFiredResult> fire(List<OperableTrigger> triggers)
      throws JobPersistenceException {
    List<OperableTrigger> toFire = new ArrayList<>();
    for (OperableTrigger trigger : triggers) {
      Jobs.Run run =
          jobs.begin(
              trigger.getJobKey().getGroup(),
              trigger.getJobKey().getName(),
              store.supportsPersistence());
      if (run != null) {
        waiting.put(trigger.getKey(), run);
        toFire.add(trigger);
      } else if (!store.supportsPersistence()) {
        missed.miss(trigger);
      }
    }
    Map<TriggerKey, TriggerFiredResult> results = new HashMap<>();
    for (TriggerFiredResult result : store.triggersFired(toFire)) {
      if (result.getTriggerFiredBundle() != null) {
        results.put(result.getTriggerFiredBundle().getTrigger().getKey(), result);
      }
    }
    return triggers.stream()
        .map(each -> results.getOrDefault(each.getKey(), NOT_FIRED))
        .collect(Collectors.toList());
  }
}
