package extras;

import io.nacosctl.spring.Work;
import java.util.concurrent.locks.LockSupport;

/** Work whose start never returns. */
public class StuckWork implements Work {
  @Override
  public String name() {
    return "stuck";
  }

  @Override
  public void start() {
    while (!Thread.interrupted()) {
      LockSupport.park();
    }
  }

  @Override
  public void stop() {}

  @Override
  public int inFlight() {
    return 0;
  }
}
