package io.nacosctl.spring.provider;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.nacos.Session;
import io.nacosctl.spring.protocol.Intent;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Part;
import io.nacosctl.spring.support.Threads;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * From 2.0 on, Nacos keeps an address's switch for a minute after its instance has gone, and lays
 * it over the next registration. No API shows it. So an instance that must start offline first
 * registers as unhealthy, which gets no calls, and looks whether Nacos lists it.
 */
final class KeptSwitch {
  /** Nacos keeps a switch for 60 s, and sweeps every 5 s. */
  static final Duration FORGOTTEN_AFTER = Duration.ofSeconds(70);

  private static final Log LOG = LogFactory.getLog(KeptSwitch.class);
  private static final String TRIAL_LABEL = "nacosctl.probe";

  /** Nacos rebuilds a list 500 to 620 ms after a change. */
  private static final long REBUILT_MS = 700;

  private static final Duration SLOW_SERVER = Duration.ofSeconds(10);
  private static final long POLL_MS = 100;
  private static final double MARKER_WEIGHT = 2;

  private final Companion companion;
  private final Identity identity;
  private final Registration registration;

  KeptSwitch(Companion companion, Identity identity, Registration registration) {
    this.companion = companion;
    this.identity = identity;
    this.registration = registration;
  }

  /**
   * Whether it may register offline now; if not, ask again in {@link #FORGOTTEN_AFTER}. {@code
   * followed} is the entry by which it is to be offline.
   */
  boolean staysOffline(IntentWatch intent, Intent followed) {
    try {
      if (clear(() -> isJustReleased(intent.readNow(), followed))) {
        return true;
      }
    } catch (NacosException | RuntimeException e) {
      LOG.warn("nacosctl cannot tell whether Nacos has kept this address online", e);
      return true;
    }
    LOG.warn(
        "Nacos has kept "
            + identity.address
            + " online from an earlier process. So that this one gets no call, it stays out of the"
            + " registry until Nacos has forgotten that, in "
            + FORGOTTEN_AFTER.getSeconds()
            + " s. Take an instance offline before you replace it, and there is no such wait");
    return false;
  }

  private static boolean isJustReleased(Intent entry, Intent followed) {
    return entry != followed && (entry == Intent.LIVE || entry == Intent.CANARY);
  }

  /**
   * Whether an offline registration would now stay offline. If not, this instance is left out of
   * the registry. {@code released} says whether nacosctl itself has just put it online.
   */
  private boolean clear(BooleanSupplier released) throws NacosException {
    Session session = companion.session();
    if (session == null || !session.isGrpc() || !identity.ephemeral) {
      return true;
    }
    Instance marker = Part.blank(companion.process);
    if (show(marker, session) && isOnRnacos(session)) {
      return true;
    }
    Instance trial = identity.toInstance();

    trial.setEnabled(false);
    trial.setHealthy(false);
    trial.addMetadata(TRIAL_LABEL, companion.process);
    registration.makeUncallable(trial);
    registration.register(trial, session);
    if (!isListedOnceRebuilt(marker, session) || released.getAsBoolean() || switchOff(session)) {
      return true;
    }
    registration.deregister(trial, session);
    return false;
  }

  /** A busy server is later, so this also waits until a change made after the trial's shows. */
  private boolean isListedOnceRebuilt(Instance marker, Session session) throws NacosException {
    long rebuiltAt = Threads.now() + REBUILT_MS;
    marker.setWeight(MARKER_WEIGHT);
    if (show(marker, session)) {
      poll(() -> isShown(marker, session));
    }
    pause(Math.max(POLL_MS, rebuiltAt - Threads.now()));
    return isListed(session);
  }

  /** Nacos 2.x lets an application do this; 3.x does not. */
  @SuppressWarnings("deprecation")
  private boolean switchOff(Session session) {
    Instance offline = identity.toInstance();
    offline.getMetadata().clear(); // or Nacos would keep these labels for the next process too

    offline.setEnabled(false);
    try {
      companion.client.maintainer().updateInstance(identity.service, identity.group, offline);
    } catch (NacosException | RuntimeException | LinkageError e) {
      LOG.debug("Nacos does not let this application switch its own address off", e);
      return false;
    }
    LOG.info("Nacos had kept " + identity.address + " online from an earlier process: undone");
    return poll(() -> !isListed(session));
  }

  private boolean isListed(Session session) throws NacosException {
    return session.query(identity.service, identity.group).stream()
        .anyMatch(each -> companion.process.equals(each.getMetadata().get(TRIAL_LABEL)));
  }

  /** False if the account may not write in nacosctl's group. */
  private boolean show(Instance marker, Session session) {
    try {
      session.naming.registerInstance(reports(), Names.GROUP, marker);
      return true;
    } catch (NacosException e) {
      return false;
    }
  }

  private boolean isShown(Instance marker, Session session) throws NacosException {
    return session.query(reports(), Names.GROUP).stream()
        .anyMatch(each -> each.getIp().equals(marker.getIp()) && each.getWeight() == MARKER_WEIGHT);
  }

  /** It keeps no switch. */
  private boolean isOnRnacos(Session session) throws NacosException {
    String own = Names.reportIp(companion.process);
    return session.query(reports(), Names.GROUP).stream()
        .anyMatch(each -> each.getIp().equals(own) && Session.isFromRnacos(each));
  }

  private String reports() {
    return identity.names().providers();
  }

  private static boolean poll(Callable<Boolean> condition) {
    return Threads.await(
        () -> {
          pause(POLL_MS);
          try {
            return condition.call();
          } catch (Exception e) {
            return false;
          }
        },
        SLOW_SERVER);
  }

  private static void pause(long millis) {
    Threads.await(() -> false, Duration.ofMillis(millis));
  }
}
