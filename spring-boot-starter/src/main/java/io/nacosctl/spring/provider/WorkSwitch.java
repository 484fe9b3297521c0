package io.nacosctl.spring.provider;

import io.nacosctl.spring.protocol.Intent;
import java.util.List;

/**
 * Decides when work runs: while the instance is online, unless its version is a canary. Queues and
 * jobs cannot be weighted, so they stay with the old version until a release's last step.
 */
final class WorkSwitch {
  private final List<Worker> workers;
  private final IntentWatch intent;
  private boolean online;
  private long switches;
  private boolean intentIsFresh;
  private boolean canary;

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
    boolean run = online && intentIsFresh && !canary;
    workers.forEach(worker -> worker.want(run));
  }
}
