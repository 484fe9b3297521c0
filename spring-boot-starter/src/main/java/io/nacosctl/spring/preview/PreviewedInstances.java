package io.nacosctl.spring.preview;

import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.protocol.Preview;
import io.nacosctl.spring.protocol.Report;
import io.nacosctl.spring.support.Threads;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The instances of a service that have offered themselves for a preview. */
public final class PreviewedInstances {
  private static final Pattern OFFER =
      Pattern.compile("([0-9a-f]{64}) ([0-9]{1,12}) ([^ ]+):([0-9]{1,5})");

  /** All calls share one wait, or a hanging Nacos would hold each. */
  private static final long FIRST_OFFERS_MS = 10_000;

  public final CompletableFuture<Void> known = new CompletableFuture<>();
  private final long due = Threads.now() + FIRST_OFFERS_MS;
  private final AtomicInteger turn = new AtomicInteger();
  private volatile List<Offer> offers = Collections.emptyList();

  /** All the offers that stand. */
  public void signalled(Set<String> signals) {
    List<Offer> read = new ArrayList<>();
    for (String signal : signals) {
      Matcher offer = OFFER.matcher(signal);
      int port = offer.matches() ? Integer.parseInt(offer.group(4)) : 0;
      if (port > 0 && port <= 65535) {
        read.add(new Offer(offer.group(1), Long.parseLong(offer.group(2)), offer.group(3), port));
      }
    }
    offers = read;
    known.complete(null);
  }

  /** For how many milliseconds a tagged call should wait, or it would go to the live version. */
  public long patience() {
    return known.isDone() ? 0 : Math.max(0, due - Threads.now());
  }

  public void await() {
    try {
      known.get(patience(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException e) {
      // The answer header shows the tester where the call went.
    }
  }

  /** Null if the call is an ordinary one for this service. */
  public Instance choose(PreviewTag tag) {
    List<Offer> open =
        offers.stream()
            .filter(each -> each.hash.equals(tag.hash) && !Preview.isOver(each.until))
            .collect(Collectors.toList());
    if (open.isEmpty()) {
      return null;
    }
    tag.prove();
    return open.get(Math.floorMod(turn.incrementAndGet(), open.size())).instance;
  }

  public void describe(Report report) {
    Map<String, Integer> routes = new TreeMap<>();
    offers.stream()
        .filter(each -> !Preview.isOver(each.until))
        .forEach(each -> routes.merge(Preview.idOf(each.hash), 1, Integer::sum));
    report.with("routes", routes);
  }

  private static final class Offer {
    final String hash;
    final long until;
    final Instance instance = new Instance();

    Offer(String hash, long until, String ip, int port) {
      this.hash = hash;
      this.until = until;
      instance.setIp(ip);
      instance.setPort(port);
      instance.setClusterName("DEFAULT");
    }
  }
}
