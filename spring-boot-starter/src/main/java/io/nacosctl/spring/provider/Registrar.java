package io.nacosctl.spring.provider;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import com.alibaba.cloud.nacos.NacosServiceManager;
import com.alibaba.nacos.api.exception.NacosException;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.nacos.Session;
import io.nacosctl.spring.protocol.Intent;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Has Spring Cloud Alibaba register this instance in the state that it should start in. That takes
 * a change to its settings, which lasts from {@link #prepare} to {@link #finish}.
 */
final class Registrar {
  private static final Log LOG = LogFactory.getLog(Registrar.class);

  private final Companion companion;
  private final NacosServiceManager manager;
  private final NacosDiscoveryProperties discovery;
  private final Identity identity;
  private final IntentWatch intent;

  private boolean prepared;
  private boolean ownEnabled;
  private boolean enabled;
  private Intent followed;
  private boolean registered;

  Registrar(
      Companion companion, NacosServiceManager manager, Identity identity, IntentWatch intent) {
    this.companion = companion;
    this.manager = manager;
    this.discovery = companion.discovery;
    this.identity = identity;
    this.intent = intent;
  }

  /** Returns false if the instance must not register yet. */
  boolean prepare() {
    finish();
    ownEnabled = discovery.isInstanceEnabled();
    decide();
    boolean now = enabled || registered || staysOffline();
    decide(); // the intent may have changed meanwhile
    if (enabled != ownEnabled) {
      String state = enabled ? "online" : "offline";
      LOG.info("Registering " + state + ", as nacosctl has this version as " + followed);
    }
    prepared = true;
    registered |= now;
    discovery.setInstanceEnabled(enabled);
    discovery.setRegisterEnabled(now);
    return now;
  }

  private void decide() {
    followed = intent.error().isEmpty() ? intent.entry() : null;
    enabled = followed == null ? ownEnabled : followed.enabled(ownEnabled);
  }

  private boolean staysOffline() {
    try {
      if (new KeptSwitch(companion, manager, identity).clear(this::hasJustBeenReleased)) {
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
            + KeptSwitch.FORGOTTEN_AFTER.getSeconds()
            + " s. Take an instance offline before you replace it, and there is no such wait");
    return false;
  }

  private boolean hasJustBeenReleased() {
    Intent entry = intent.readNow();
    return entry != followed && (entry == Intent.LIVE || entry == Intent.CANARY);
  }

  /** Puts the settings back, or a config refresh would find them changed and register again. */
  void finish() {
    if (prepared) {
      prepared = false;
      discovery.setInstanceEnabled(ownEnabled);
      discovery.setRegisterEnabled(true);
      // Releases up to 2021.0.1 compare with a copy, which this call brings up to date.
      manager.isNacosDiscoveryInfoChanged(discovery);
    }
  }

  boolean hasRegistered() {
    return registered;
  }

  Presence presence() {
    return new Presence(discovery, companion.session(), followed, enabled);
  }

  /** Whether Nacos is away, and all that is known says that this instance should be online. */
  boolean presumesOnline() {
    Session session = companion.session();
    boolean away = session == null || !session.isGrpc() && !intent.hasAnswered();
    return away && intent.entry().enabled(ownEnabled);
  }
}
