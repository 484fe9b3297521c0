package io.nacosctl.spring;

import java.util.Collection;
import java.util.Collections;

/**
 * Something that an instance does only while it is online, such as consuming a queue. Declare it as
 * a bean.
 *
 * <p>It begins stopped. It is started when the instance is known to be online, and stopped when the
 * instance goes offline or shuts down. Calls to {@link #start} and {@link #stop} come in order, on
 * a thread that serves no other work. One that throws is tried again.
 *
 * <p>The instance is drained only when every {@code stop} has returned and nothing is {@link
 * #busy}.
 */
public interface Work {
  /** What an operator sees while a release waits for this work. */
  String name();

  /**
   * Whether instances compete for it, as for a work queue. A canary holds such work until the last
   * step of its release. Other work, such as filling a cache, runs on every online instance.
   */
  default boolean shared() {
    return true;
  }

  /** A release keeps the old version online until this has returned. */
  void start();

  /** Takes no new work. It may wait for running work, or return at once. */
  void stop();

  /** How much is running now. Called often and from any thread, so it must not block. */
  int inFlight();

  /** The names of what is running now, under the same terms as {@link #inFlight}. */
  default Collection<String> busy() {
    return inFlight() > 0 ? Collections.singleton(name()) : Collections.emptySet();
  }
}
