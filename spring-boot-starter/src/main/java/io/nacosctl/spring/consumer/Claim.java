package io.nacosctl.spring.consumer;

import io.nacosctl.spring.support.Threads;
import java.lang.ref.WeakReference;

/**
 * The instances that one call holds. Every state in which the call may have been lost has a time
 * limit, so a leak cannot hold later switches. It is weak, so a lost call also frees its memory.
 */
final class Claim extends WeakReference<Call> {
  /** A choice that takes longer is checked against the newest list, and so need hold nothing. */
  static final long CHOOSING_MS = 2000;

  private static final long NEVER = Long.MAX_VALUE;

  private final long started = Threads.now();
  private InstanceList choosingFrom;
  private long choosingUntil;
  private String address;
  private boolean stream;
  private volatile long unreadUntil = NEVER;

  Claim(Call call) {
    super(call);
  }

  /** Until it is sent, the call holds every instance that it might get. */
  synchronized void choosing(InstanceList list) {
    choosingFrom = list;
    choosingUntil = Threads.now() + CHOOSING_MS;
    address = null;
  }

  /**
   * The oldest list that the call may still be sent by. Hold this claim's lock until it is sent.
   */
  synchronized InstanceList oldestList(InstanceList newest) {
    return isChoosing(Threads.now()) ? choosingFrom : newest;
  }

  /** Null once the attempt is over. */
  synchronized void sentTo(String address) {
    this.address = address;
    choosingFrom = null;
    stream = false;
    unreadUntil = NEVER;
  }

  synchronized void markStream() {
    stream = true;
  }

  /** Nobody is reading the response. Unless somebody starts to, it stops counting in this time. */
  void unread(long millis) {
    unreadUntil = Threads.now() + millis;
  }

  void reading() {
    unreadUntil = NEVER;
  }

  synchronized void addTo(CallsInFlight calls) {
    long now = Threads.now();
    if (isChoosing(now)) {
      for (InstanceList list = choosingFrom; list.next != null; list = list.next) {
        list.addresses.forEach(each -> calls.add(each, now - started, false));
      }
    } else if (address != null && now < unreadUntil) {
      calls.add(address, now - started, stream);
    }
  }

  private boolean isChoosing(long now) {
    if (now >= choosingUntil) {
      choosingFrom = null; // it would keep every later list alive
    }
    return choosingFrom != null;
  }
}
