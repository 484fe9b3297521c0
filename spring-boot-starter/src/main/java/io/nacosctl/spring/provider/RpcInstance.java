package io.nacosctl.spring.provider;

import io.nacosctl.spring.nacos.Channel;
import io.nacosctl.spring.nacos.Companion;
import io.nacosctl.spring.protocol.Intent;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.context.ApplicationContext;

/** One registration that an RPC framework makes: its start, its calls, its report and its end. */
public final class RpcInstance {
  /** When to ask {@link #staysOffline} again after a no. */
  public static final Duration ASK_AGAIN = KeptSwitch.FORGOTTEN_AFTER;

  final Identity identity;
  private final Companion companion;
  private final Registration registration;
  private final Runnable withdraw;
  private final IntentWatch intent;
  private final Requests requests;
  private final CallerNames callerNames;
  private final RpcProviders process;

  private volatile Intent followed;
  private volatile boolean enabled;
  private Presence presence;
  private volatile Provider provider;
  private volatile Channel channel;
  private volatile Readiness readiness;
  private ConsumersHolding consumers;

  RpcInstance(
      RpcProviders process,
      Companion companion,
      Identity identity,
      IntentWatch intent,
      Registration registration,
      Runnable withdraw) {
    this.process = process;
    this.companion = companion;
    this.identity = identity;
    this.intent = intent;
    this.registration = registration;
    this.withdraw = withdraw;
    requests = new Requests(null, process.settings().getStandingStreamAfter(), null);
    callerNames = new CallerNames(companion, identity.names(), requests.callers);
    requests.servedAt(
        identity.address,
        () -> {
          callerNames.lookUp();
          tell(Channel::wake);
        });
    intent.onChange(() -> tell(Channel::refresh));
  }

  /** Decides by the intent as it is now. */
  public boolean startsEnabled() {
    Intent entry = intent.entryIfRead();
    followed = entry;
    enabled = entry == null ? !identity.startsOffline : entry.enabled(!identity.startsOffline);
    return enabled;
  }

  /** Whether Nacos would keep it offline if it registered so now. Takes about a second. */
  public boolean staysOffline() {
    return new KeptSwitch(companion, identity, registration).staysOffline(intent, followed);
  }

  /** It has been handed to the client, which goes on trying if Nacos is away. */
  public void registered() {
    synchronized (this) {
      if (presence != null) {
        return;
      }
      presence =
          new Presence(registration, identity.ephemeral, companion.session(), followed, enabled);
    }
    process.followIfStarted(this);
  }

  public boolean isNamedBy(String callerHeader) {
    return Callers.isFor(identity.address, callerHeader);
  }

  /** {@code peer} is null if the caller found this process through another registration. */
  public Call begin(String callerHeader, Supplier<String> peer, boolean stream) {
    return new Call(requests.beginRpc(callerHeader, peer, stream));
  }

  /** {@code events} is null unless this is the registration that the process's work follows. */
  synchronized void follow(Registrations registrations, List<Worker> workers, StateEvents events) {
    if (presence != null && provider == null) {
      provider = new Provider(identity, registrations, presence, intent, requests, workers, events);
      if (enabled && companion.session() == null) {
        provider.presumeOnline();
      }
      channel = companion.follow(identity.group, identity.service, provider);
    }
  }

  void holdReadiness(ApplicationContext context) {
    readiness = new Readiness(companion, identity, process.settings().getReadinessTimeout());
    if (!readiness.isReady() && ReadinessProbe.hold(context, readiness)) {
      readiness.watch(() -> provider == null || provider.isOffline());
    }
  }

  synchronized void leave() {
    consumers = new ConsumersHolding(companion, identity, requests.callers::hasSaidGoodbye);
    if (provider == null) {
      consumers.watchAfter(withdraw);
    } else {
      provider.leave();
      consumers.watchAfter(() -> provider.deregister(withdraw));
    }
  }

  /** After {@link #leave}. {@code lag} is how long a consumer with no companion may go on. */
  ShutdownWait shutdownWait(Duration lag) {
    boolean forAll = !Boolean.FALSE.equals(process.settings().getWaitForAllCallers());
    return provider == null
        ? null
        : new ShutdownWait(provider, requests.callers, consumers, forAll, lag);
  }

  synchronized void close() {
    callerNames.close();
    intent.close();
    if (consumers != null) {
      consumers.close();
    }
    if (readiness != null) {
      readiness.close();
    }
  }

  private void tell(Consumer<Channel> news) {
    if (channel != null) {
      news.accept(channel);
    }
  }

  /** A call that is being served. */
  public static final class Call {
    private final Requests.Request request;

    private Call(Requests.Request request) {
      this.request = request;
    }

    /** {@code declared} says that it ended in an exception which is part of its interface. */
    public void count(boolean failed, boolean declared) {
      request.count(failed, name -> declared && name.equals(Requests.HANDLED) ? true : null);
    }

    public void end() {
      request.end();
    }
  }
}
