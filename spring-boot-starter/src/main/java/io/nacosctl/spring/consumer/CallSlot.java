package io.nacosctl.spring.consumer;

/**
 * The call that a gateway makes for one incoming request. A client can hang up on one thread while
 * the call is being opened on another, so a closed slot ends whatever is put into it later.
 */
final class CallSlot {
  /** The name of the request attribute that holds the slot. */
  static final String ATTRIBUTE = CallSlot.class.getName();

  private Call call;
  private boolean closed;

  /** Ends the earlier call, as when a retry comes by. */
  synchronized Call open(Dependency dependency) {
    clear();
    call = dependency.open();
    if (closed) {
      call.end();
    }
    return call;
  }

  /** Null if there is none. */
  synchronized Call call() {
    return call;
  }

  synchronized void clear() {
    if (call != null) {
      call.end();
      call = null;
    }
  }

  synchronized void close() {
    closed = true;
    if (call != null) {
      call.end();
    }
  }
}
