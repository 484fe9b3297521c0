package io.nacosctl.spring.work.xxl;

import io.nacosctl.spring.support.Fields;
import io.nacosctl.spring.work.Hold;
import io.nacosctl.spring.work.Proxies;
import java.lang.reflect.Method;
import java.util.AbstractList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The executor's entry at the xxl-job admin. Its heartbeat thread cannot be restarted, so it runs
 * on, and while the instance is offline each heartbeat is sent as a removal.
 */
final class XxlRegistration {
  /** The admin rebuilds its address lists every 30 s; the rest is for the rebuilding itself. */
  private static final long SWEEP_NANOS = TimeUnit.SECONDS.toNanos(32);

  /** After this long without a heartbeat the admin drops an entry by itself. */
  private static final long EXPIRY_NANOS = TimeUnit.SECONDS.toNanos(90);

  private final List<Object> admins = new CopyOnWriteArrayList<>();
  private Class<?> api;
  private Object entry;
  private boolean online;
  private boolean registered;
  private volatile long dispatchesUntil = System.nanoTime();

  /** A list for the executor to put its admin clients in. */
  List<Object> admins() {
    return new AbstractList<Object>() {
      @Override
      public boolean add(Object admin) {
        return admins.add(admin);
      }

      @Override
      public Object get(int index) {
        Object admin = admins.get(index);
        return Proxies.around(admin, call -> intercept(admin, call));
      }

      @Override
      public int size() {
        return admins.size();
      }
    };
  }

  synchronized void follow(boolean online) {
    if (!online && !this.online) {
      return;
    }
    this.online = online;
    if (entry == null) {
      return; // the first heartbeat is still to come
    }
    for (Object admin : admins) {
      try {
        if (accepted(send(admin))) {
          return;
        }
      } catch (RuntimeException e) {
        Hold.log.debug("An xxl-job admin did not answer", e);
      }
    }
    Assert.state(!online, "no admin has accepted this executor");
    Hold.log.warn("No xxl-job admin took note of the switch; the next heartbeat will try again");
  }

  boolean mayStillDispatch() {
    return dispatchesUntil - System.nanoTime() > 0;
  }

  private Object intercept(Object admin, MethodInvocation call) throws Throwable {
    if (!call.getMethod().getName().equals("registry")) {
      return call.proceed();
    }
    synchronized (this) {
      api = call.getMethod().getDeclaringClass();
      entry = call.getArguments()[0];
      return send(admin);
    }
  }

  private Object send(Object admin) {
    if (online) {
      // Before the call: one that times out may have arrived.
      registered = true;
      dispatchesUntil = System.nanoTime() + EXPIRY_NANOS + SWEEP_NANOS;
    }
    Method method =
        ClassUtils.getMethod(api, online ? "registry" : "registryRemove", entry.getClass());
    Object answer = ReflectionUtils.invokeMethod(method, admin, entry);
    if (!online && registered && accepted(answer)) {
      registered = false;
      dispatchesUntil = Math.min(dispatchesUntil, System.nanoTime() + SWEEP_NANOS);
    }
    return answer;
  }

  private static boolean accepted(Object answer) {
    return answer != null && Fields.<Integer>get(answer, "code") == 200;
  }
}
