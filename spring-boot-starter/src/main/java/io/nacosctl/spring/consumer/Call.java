package io.nacosctl.spring.consumer;

import com.alibaba.nacos.api.naming.pojo.Instance;
import io.nacosctl.spring.preview.PreviewTag;
import io.nacosctl.spring.protocol.Names;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.LoadBalancerUriTools;

/**
 * A balanced call, from before its instance is chosen until its response has been read. Whichever
 * balancer chooses, the choice is checked here before it is sent.
 */
final class Call {
  /** The call that this thread is choosing for; reactive code keeps it in its context. */
  static final ThreadLocal<Call> CURRENT = new ThreadLocal<>();

  private static final Pattern STREAM =
      Pattern.compile("(?i)text/event-stream|application/(x-ndjson|stream\\+json)");

  final Dependency dependency;

  /** Whether one of Spring's own balancers has chosen from the live list. */
  volatile boolean chosenByStock;

  /** Null for an ordinary call. */
  volatile PreviewTag tag;

  private Instance previewed;
  private final Claim claim = new Claim(this);
  private boolean maySend = true;
  private Attempt inFlight;

  Call(Dependency dependency) {
    this.dependency = dependency;
    // In this order, a report has either seen the claim or is no newer than the claim's list.
    dependency.claims.add(claim);
    choosing();
  }

  Call tagged(PreviewTag tag) {
    this.tag = tag;
    return this;
  }

  /** The instance that the next attempt goes to, whatever the balancer chooses; else null. */
  synchronized Instance previewed() {
    if (previewed == null && tag != null) {
      previewed = dependency.previewed.choose(tag);
    }
    return previewed;
  }

  /** The balancer is about to read the list, perhaps for a retry. */
  void choosing() {
    synchronized (claim) {
      claim.choosing(dependency.list());
    }
  }

  /**
   * An instance has been chosen. The request must go to the attempt's URI, which differs if that
   * instance has been removed. A retry sends again, and so ends the earlier attempt.
   */
  synchronized Attempt send(URI chosen) {
    if (dependency.service.equals(chosen.getHost())) {
      return new Attempt(chosen, null, null); // no balancer has taken it up
    }
    dependency.called(chosenByStock);
    if (tag != null && previewed() != null) {
      return sendToPreview(chosen);
    }
    boolean fromNacos = true;
    URI uri = chosen;
    String authority = uri.getHost() + ":" + uri.getPort();
    Target target;
    synchronized (claim) {
      InstanceList list = dependency.list();
      target = claim.oldestList(list).find(authority);
      if (target == null) {
        target = dependency.removed.find(authority);
        if (target == null) {
          target = dependency.unlisted(authority);
          fromNacos = false;
        } else if (dependency.isVouchedFor()) {
          ServiceInstance substitute = dependency.removed.substituteFor(target, list);
          if (substitute != null) {
            target = list.targetOf(substitute);
            uri = LoadBalancerUriTools.reconstructURI(substitute, chosen);
          } else if (chosenByStock) {
            throw new IllegalStateException("No instances available for " + dependency.service);
          }
        }
      }
      claim.sentTo(target.address);
    }
    inFlight =
        new Attempt(
            uri,
            dependency.isVouchedFor() ? target.header : null,
            tag != null && fromNacos ? target : null);
    return inFlight;
  }

  private Attempt sendToPreview(URI chosen) {
    Target target = dependency.target(previewed);
    URI uri =
        LoadBalancerUriTools.reconstructURI(TaggedCalls.asListed(previewed, dependency), chosen);
    previewed = null;
    claim.sentTo(target.address);
    inFlight = new Attempt(uri, dependency.isVouchedFor() ? target.header : null, target);
    return inFlight;
  }

  /** There will be no further attempt, though the last one's response may still be unread. */
  synchronized void chosen() {
    maySend = false;
    if (inFlight == null) {
      dependency.claims.remove(claim);
    }
  }

  /** The caller has given up. A response that it already has must be opened soon to count. */
  synchronized void cancel() {
    if (maySend) {
      end();
    } else if (inFlight != null && !inFlight.opened) {
      claim.unread(Claim.CHOOSING_MS);
    }
  }

  synchronized void end() {
    inFlight = null;
    chosen();
  }

  final class Attempt {
    final URI uri;

    /** The caller header's value, or null to send none. */
    final String header;

    /**
     * Where the tag goes along. Null for an ordinary call, and for a host that Nacos never named.
     */
    private final Target tagged;

    private boolean opened;

    private Attempt(URI uri, String header, Target tagged) {
      this.uri = uri;
      this.header = header;
      this.tagged = tagged;
    }

    boolean addsHeaders() {
      return header != null || tagged != null;
    }

    void addHeaders(BiConsumer<String, String> set) {
      if (header != null) {
        set.accept(Names.CALLER_HEADER, header);
      }
      if (tagged != null) {
        set.accept(PreviewTag.HEADER, tag.headerValue());
      }
    }

    /** The same, for a request whose headers an earlier attempt has had. */
    void replaceHeaders(BiConsumer<String, String> set) {
      if (tag != null && tagged == null) {
        set.accept(PreviewTag.HEADER, "");
      }
      addHeaders(set);
    }

    /** Tells a tester which versions have answered. */
    void heard(UnaryOperator<String> responseHeaders) {
      if (tagged != null) {
        tag.heard(
            dependency.service, tagged.version(), responseHeaders.apply(PreviewTag.ANSWER_HEADER));
      }
    }

    /** The headers have come, with this content type or with none. */
    void answered(String contentType) {
      if (contentType != null && STREAM.matcher(contentType).lookingAt()) {
        markStream();
      }
    }

    void markStream() {
      ifCurrent(claim::markStream);
    }

    /** The response is with the application, which may never read or close it. */
    void unread() {
      ifCurrent(() -> claim.unread(dependency.standingAfter));
    }

    void reading() {
      ifCurrent(
          () -> {
            opened = true;
            claim.reading();
          });
    }

    /** The response has been read, or has failed. */
    void finish() {
      ifCurrent(
          () -> {
            inFlight = null;
            claim.sentTo(null);
            if (!maySend) {
              dependency.claims.remove(claim);
            }
          });
    }

    /** A blocking client's body, which tells this attempt when it is read and when it ends. */
    InputStream counted(InputStream body) {
      return new FilterInputStream(body) {
        @Override
        public int read() throws IOException {
          return count(in::read);
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
          return count(() -> in.read(buffer, offset, length));
        }

        @Override
        public void close() throws IOException {
          try {
            in.close();
          } finally {
            finish();
          }
        }
      };
    }

    private int count(Read read) throws IOException {
      reading();
      try {
        int result = read.next();
        if (result < 0) {
          finish();
        }
        return result;
      } finally {
        unread();
      }
    }

    private void ifCurrent(Runnable change) {
      synchronized (Call.this) {
        if (this == inFlight) {
          change.run();
        }
      }
    }
  }

  private interface Read {
    int next() throws IOException;
  }
}
