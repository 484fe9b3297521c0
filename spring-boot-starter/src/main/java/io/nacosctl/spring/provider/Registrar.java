package io.nacosctl.spring.provider;

import com.alibaba.cloud.nacos.NacosDiscoveryProperties;
import com.alibaba.cloud.nacos.NacosServiceManager;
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
  private final Registration registration;
  private final IntentWatch intent;

  private boolean prepared;
  private boolean ownEnabled;
  private boolean enabled;
  private Intent followed;
  private boolean registered;

  Registrar(
      Companion companion,
      NacosDiscoveryProperties discovery,
      NacosServiceManager manager,
      Identity identity,
      IntentWatch intent) {
    this.companion = companion;
    this.manager = manager;
    this.discovery = discovery;
    this.registration = new SingleRegistration(identity);
    this.identity = identity;
    this.intent = intent;
  }

  /** Returns false if the instance must not register yet. */
  boolean prepare() {
    finish();
    ownEnabled = discovery.isInstanceEnabled();
    decide();
    boolean now =
        enabled
            || registered
            || new KeptSwitch(companion, identity, registration).staysOffline(intent, followed);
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
    followed = intent.entryIfRead();
    enabled = followed == null ? ownEnabled : followed.enabled(ownEnabled);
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
    return new Presence(registration, identity.ephemeral, companion.session(), followed, enabled);
  }

  /** Whether Nacos is away, and all that is known says that this instance should be online. */
  boolean presumesOnline() {
    Session session = companion.session();
    boolean away = session == null || !session.isGrpc() && !intent.hasAnswered();
    return away && intent.entry().enabled(ownEnabled);
  }
}
