package io.nacosctl.spring.provider;

import io.nacosctl.spring.preview.OwnPreview;
import io.nacosctl.spring.preview.PreviewTag;
import io.nacosctl.spring.provider.Callers.Caller;
import io.nacosctl.spring.provider.Outcomes.Kind;
import io.nacosctl.spring.support.Threads;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The requests that this instance serves, whatever its web stack or RPC framework. */
final class Requests {
  /** The request attribute by which an application says that a call has failed. */
  static final String FAILED = "nacosctl.failed";

  /** The request attribute by which the starter notes that an exception handler has answered. */
  static final String HANDLED = "nacosctl.handled";

  /** Spring MVC sets the first unless the handler renders a view; Spring Boot sets one always. */
  private static final String[] EXCEPTION_ATTRIBUTES = {
    "org.springframework.web.servlet.DispatcherServlet.EXCEPTION",
    "org.springframework.boot.web.servlet.error.DefaultErrorAttributes.ERROR",
    "org.springframework.boot.webmvc.error.DefaultErrorAttributes.ERROR",
    HANDLED
  };

  private static final String EVENT_STREAM = "text/event-stream";
  private static final String[] STREAM_TYPES = {
    EVENT_STREAM, "application/x-ndjson", "application/stream+json"
  };

  final Callers callers = new Callers();
  final Management management;
  final WebSockets webSockets;

  /** Null where calls carry no preview tag, as over Dubbo. */
  final OwnPreview preview;

  /** Null unless the service has a canary. */
  volatile Outcomes outcomes;

  private final Set<Request> open = ConcurrentHashMap.newKeySet();
  private final long standingAfter;
  private volatile String address = "";
  private volatile Runnable onNewCaller = () -> {};

  Requests(Management management, Duration standingAfter, OwnPreview preview) {
    this.preview = preview;
    this.management = management;
    this.standingAfter = standingAfter.toMillis();
    this.webSockets = new WebSockets(this.standingAfter);
  }

  void servedAt(String address, Runnable onNewCaller) {
    this.address = address;
    this.onNewCaller = onNewCaller;
  }

  /** {@code headers} are the request's, and {@code answerType} is the response's content type. */
  Request begin(
      String callerHeader,
      Supplier<String> peer,
      UnaryOperator<String> headers,
      Supplier<String> answerType) {
    boolean reports = Callers.isFor(address, callerHeader);
    long now = Threads.now();
    Caller caller =
        preview != null && preview.isFor(headers)
            ? null
            : callers.called(reports ? callerHeader : peer.get(), reports, now);
    Request request = new Request(caller, now, headers, answerType);
    open.add(request);
    if (caller != null && caller.isNews()) {
      caller.seenAt(peer.get());
      onNewCaller.run();
    }
    return request;
  }

  /** {@code peer} is null if the caller is not to be noted here. */
  Request beginRpc(String callerHeader, Supplier<String> peer, boolean stream) {
    Request request;
    if (peer == null) {
      request = new Request(null, Threads.now(), name -> null, () -> null);
      open.add(request);
    } else {
      request = begin(callerHeader, peer, name -> null, () -> null);
    }
    request.knownStream = stream;
    return request;
  }

  void countOutcomes(boolean counting) {
    if (counting != (outcomes != null)) {
      outcomes = counting ? new Outcomes() : null;
    }
  }

  /** Adds the names of what is in flight. Standing streams never end, so they do not count. */
  void addBusy(Set<String> busy) {
    long now = Threads.now();
    if (open.stream().anyMatch(request -> !request.isStanding(now))) {
      busy.add("requests");
    }
    if (webSockets.hasYoung(now)) {
      busy.add("streams");
    }
  }

  long standingStreams() {
    long now = Threads.now();
    return open.stream().filter(each -> each.isStanding(now)).count() + webSockets.standing(now);
  }

  final class Request {
    /** Null for a preview call, whose caller took this instance from no list. */
    private final Caller caller;

    private final long since;
    private final UnaryOperator<String> headers;
    private final Supplier<String> answerType;
    private volatile boolean knownStream;
    private volatile boolean counted;

    private Request(
        Caller caller, long since, UnaryOperator<String> headers, Supplier<String> answerType) {
      this.caller = caller;
      this.since = since;
      this.headers = headers;
      this.answerType = answerType;
    }

    /** {@code attributes} are the request's. Only the first call has an effect. */
    void count(boolean failed, Function<String, Object> attributes) {
      Outcomes into = outcomes;
      if (into == null || counted) {
        return;
      }
      counted = true;
      PreviewTag tag = (PreviewTag) attributes.apply(PreviewTag.ATTRIBUTE);
      if (tag != null && tag.isProven()) {
        return;
      }
      if (!isStream()) {
        into.took(Threads.now() - since);
      }
      if (failed || Boolean.TRUE.equals(attributes.apply(FAILED))) {
        into.add(Kind.FAILED);
      } else {
        boolean handled =
            Stream.of(EXCEPTION_ATTRIBUTES).anyMatch(n -> attributes.apply(n) != null);
        into.add(handled ? Kind.HANDLED : Kind.ANSWERED);
      }
    }

    void end() {
      if (caller != null && !isStanding(Threads.now())) {
        caller.answered(Threads::now);
      }
      open.remove(this);
    }

    private boolean isStanding(long now) {
      return now - since >= standingAfter && isStream();
    }

    private boolean isStream() {
      try {
        if (!knownStream) {
          knownStream =
              "websocket".equalsIgnoreCase(headers.apply("Upgrade"))
                  || EVENT_STREAM.equals(headers.apply("Accept"))
                  || Stream.of(STREAM_TYPES).anyMatch(String.valueOf(answerType.get())::startsWith);
        }
        return knownStream;
      } catch (RuntimeException recycled) {
        return false; // it has just ended
      }
    }
  }
}
