package io.nacosctl.spring.consumer;

import io.nacosctl.spring.consumer.Roster.Target;
import java.lang.ref.WeakReference;
import java.net.URI;
import java.util.Set;

/**
 * A balanced call. It is opened before its instance is chosen, and until it is sent it counts
 * against every instance that it might get. So no call slips between an old list and a report.
 */
final class Call {
  /** The call that this thread is choosing for; reactive code keeps it in its context. */
  static final ThreadLocal<Call> CURRENT = new ThreadLocal<>();

  final Dependency dependency;
  private final Claim claim;
  private boolean maySend = true;
  private Attempt inFlight;

  Call(Dependency dependency, Roster roster) {
    this.dependency = dependency;
    this.claim = new Claim(this, roster);
    dependency.claims.add(claim);
  }

  /** The balancer is about to read the list, perhaps for a retry. */
  void choosing() {
    claim.address = null;
  }

  /** An instance has been chosen. A retry sends again, and so ends the earlier attempt. */
  synchronized Attempt send(URI uri) {
    String authority = uri.getHost() + ":" + uri.getPort();
    Target target = claim.since.find(authority);
    if (target == null) {
      dependency.distrust("a call went to " + authority + ", which Nacos did not list");
    }
    claim.address = target == null ? null : target.address;
    inFlight = new Attempt(target != null && dependency.isVouchedFor() ? target.header : null);
    return inFlight;
  }

  /** There will be no further attempt, though the last one's response may still be unread. */
  synchronized void chosen() {
    maySend = false;
    if (inFlight == null) {
      dependency.claims.remove(claim);
    }
  }

  /** Ends the call, unless it has got as far as a response. */
  synchronized void abandon() {
    if (maySend) {
      end();
    }
  }

  synchronized void end() {
    inFlight = null;
    chosen();
  }

  private synchronized void finish(Attempt attempt) {
    if (attempt == inFlight) {
      inFlight = null;
      claim.address = null;
      if (!maySend) {
        dependency.claims.remove(claim);
      }
    }
  }

  final class Attempt {
    /** The caller header's value, or null to send none. */
    final String header;

    private Attempt(String header) {
      this.header = header;
    }

    /** The response has been read, or has failed. */
    void finish() {
      Call.this.finish(this);
    }
  }

  /** Weak, so that a response that the application dropped unread does not hold up releases. */
  static final class Claim extends WeakReference<Call> {
    private final Roster since;
    private volatile String address;

    private Claim(Call call, Roster since) {
      super(call);
      this.since = since;
    }

    void addTo(Set<String> addresses) {
      String known = address;
      if (known != null) {
        addresses.add(known);
        return;
      }
      for (Roster roster = since; roster.next != null; roster = roster.next) {
        addresses.addAll(roster.addresses);
      }
    }
  }
}
