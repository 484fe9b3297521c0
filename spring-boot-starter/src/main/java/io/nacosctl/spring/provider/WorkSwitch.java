package io.nacosctl.spring.provider;

import io.nacosctl.spring.protocol.Intent;
import io.nacosctl.spring.protocol.Report;
import io.nacosctl.spring.work.Allowed;
import io.nacosctl.spring.work.WorkReport;
import java.util.List;

/**
 * Decides which work runs. An online instance does its own work. Shared queues and jobs cannot be
 * weighted, so a canary leaves them to the old version until a release's last step.
 */
final class WorkSwitch {
  private final List<Worker> workers;
  private final IntentWatch intent;
  private boolean online;
  private long switches;
  private boolean intentIsFresh;
  private boolean canary;
  private volatile Allowed allowed = Allowed.NOTHING;
  private volatile Allowed described;
  private volatile boolean starting;

  WorkSwitch(List<Worker> workers, IntentWatch intent) {
    this.workers = workers;
    this.intent = intent;
  }

  synchronized void switched(boolean nowOnline) {
    online = nowOnline;
    intentIsFresh = false;
    canary = false;
    long number = ++switches;
    if (online) {
      intent.readAgain(() -> readFor(number));
    }
    update();
  }

  private synchronized void readFor(long number) {
    intentIsFresh |= number == switches;
    update();
  }

  synchronized void update() {
    Intent entry = intent.entry();
    // A canary that has been rejected is still online for a moment, and must not start then.
    canary = entry == Intent.CANARY || canary && entry.demands(false);
    Allowed ifOnline = intentIsFresh && !canary ? Allowed.ALL_WORK : Allowed.OWN_WORK;
    Allowed now = online ? ifOnline : Allowed.NOTHING;
    workers.forEach(worker -> worker.allow(now));
    allowed = now;
  }

  void describe(Report report) {
    // Read first: by the time that shared work is allowed, every worker knows that it is wanted.
    Allowed before = allowed;
    WorkReport work = new WorkReport();
    workers.forEach(worker -> worker.describe(work));
    work.addTo(report);
    report
        .with("reports_work", true)
        .with("shared_work", before == Allowed.ALL_WORK && allowed == Allowed.ALL_WORK);
    described = before;
    starting = work.isStarting();
  }

  /** Whether the report is about to change, while a release waits for it. */
  synchronized boolean isSettling() {
    return starting || described != allowed || online && !intentIsFresh;
  }
}
