package io.nacosctl.spring.nacos;

import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.naming.NamingService;
import com.alibaba.nacos.api.naming.listener.EventListener;
import com.alibaba.nacos.api.naming.listener.NamingEvent;
import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Part;
import io.nacosctl.spring.support.Threads;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** A service's marks, goodbyes, warm-ups and offers for a preview. */
final class Signals {
  private static final String MARK = "mark";
  private static final String GOODBYE = "goodbye";
  private static final String WARM_UP = "warm_up";

  /** A cluster takes 1 s to tell its other nodes, and each of those 0.5 s to show it. */
  private static final long SPREAD_MS = 2500;

  private final String service;
  private final Consumer<String> onGoodbye;
  private final Consumer<String> onWarmUp;
  private final EventListener listener;
  private final AtomicLong mark = new AtomicLong();
  private final AtomicBoolean offersChanged = new AtomicBoolean();
  private volatile Set<String> offers = Collections.emptySet();
  private NamingService subscribed;
  private boolean saidGoodbye;
  private long saidAt;

  Signals(Names names, Runnable onMark, Consumer<String> onGoodbye, Consumer<String> onWarmUp) {
    this.service = names.signals();
    this.onGoodbye = onGoodbye;
    this.onWarmUp = onWarmUp;
    // Taken from the push itself: a goodbye is gone by the time that one could ask for it.
    this.listener =
        event -> {
          if (event instanceof NamingEvent) {
            List<Instance> pushed = ((NamingEvent) event).getInstances();
            // Offers are read from the server, so that a late push cannot bring an ended one back.
            if (!offers.isEmpty() || !offersIn(pushed).isEmpty()) {
              offersChanged.set(true);
            }
            if (take(pushed) || offersChanged.get()) {
              onMark.run();
            }
          }
        };
  }

  long mark() {
    return mark.get();
  }

  boolean isJoined(Session session) {
    return subscribed == session.naming;
  }

  void join(Session session) throws NacosException {
    session.naming.subscribe(service, Names.GROUP, listener);
    subscribed = session.naming;
  }

  /** Whether there is a new mark. */
  boolean read(Session session) throws NacosException {
    offersChanged.set(false);
    List<Instance> signals = session.query(service, Names.GROUP);
    offers = offersIn(signals);
    return take(signals);
  }

  /** As last read. */
  Set<String> offers() {
    return offers;
  }

  boolean mayOffersHaveChanged() {
    return offersChanged.get();
  }

  private static Set<String> offersIn(List<Instance> signals) {
    return signals.stream()
        .map(each -> each.getMetadata().get(Offer.KEY))
        .filter(Objects::nonNull)
        .collect(Collectors.toSet());
  }

  /** Whether the goodbye has stood for long enough. It vanishes with the connection. */
  boolean sayGoodbye(Session session, String process) throws NacosException {
    if (!saidGoodbye) {
      Instance goodbye = Part.blank(process);
      goodbye.addMetadata(GOODBYE, process);
      session.naming.registerInstance(service, Names.GROUP, goodbye);
      saidGoodbye = true;
      saidAt = Threads.now();
    }
    return Threads.now() - saidAt >= SPREAD_MS;
  }

  private boolean take(List<Instance> signals) {
    long highest = 0;
    for (Instance signal : signals) {
      String number = signal.getMetadata().get(MARK);
      if (number != null && number.matches("[0-9]{1,16}")) {
        highest = Math.max(highest, Long.parseLong(number));
      }
      String gone = signal.getMetadata().get(GOODBYE);
      if (gone != null) {
        onGoodbye.accept(gone);
      }
      String cold = signal.getMetadata().get(WARM_UP);
      if (cold != null) {
        onWarmUp.accept(cold);
      }
    }
    return mark.getAndAccumulate(highest, Math::max) < highest;
  }
}
