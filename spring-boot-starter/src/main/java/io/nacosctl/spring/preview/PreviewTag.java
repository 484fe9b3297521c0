package io.nacosctl.spring.preview;

import io.nacosctl.spring.protocol.Preview;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;

/**
 * The preview tag of one incoming call. Any caller can send one. It is proven once some hop has
 * found that it belongs to an open preview.
 */
public final class PreviewTag {
  /** Also the cookie's name. */
  public static final String HEADER = "Nacosctl-Preview";

  public static final String ANSWER_HEADER = "Nacosctl-Answered";

  /** The request attribute that holds the tag. In a Reactor context its key is this class. */
  public static final String ATTRIBUTE = PreviewTag.class.getName();

  static final String PROVEN = ";proven";
  private static final Pattern ENTRY = Pattern.compile("[\\w.~%-]+(=[\\w.~%-]+)?(;preview)?");

  /** Proxies refuse a response whose headers are too long. */
  private static final int LONGEST_ANSWER = 2000;

  private static final ThreadLocal<PreviewTag> CURRENT = new ThreadLocal<>();

  final String hash;
  private final String secret;
  private final Set<String> answerers = new LinkedHashSet<>();
  private volatile boolean proven;
  private BiConsumer<String, String> response;

  PreviewTag(String secret) {
    this.secret = secret;
    this.hash = Preview.hashOf(secret);
  }

  /** The tag of the call that this thread works for; null if it has none. */
  public static PreviewTag current() {
    return CURRENT.get();
  }

  /** Makes it this thread's tag, and returns the one to put back. Either may be null. */
  public static PreviewTag swap(PreviewTag tag) {
    PreviewTag before = CURRENT.get();
    CURRENT.set(tag);
    return before;
  }

  /** The task, with this thread's tag on whichever thread runs it. It serves as a TaskDecorator. */
  public static Runnable carry(Runnable task) {
    PreviewTag tag = current();
    return tag == null
        ? task
        : () -> {
          PreviewTag before = swap(tag);
          try {
            task.run();
          } finally {
            swap(before);
          }
        };
  }

  public boolean isProven() {
    return proven;
  }

  /** For the next hop, if Nacos named it. */
  public String headerValue() {
    return proven ? secret + PROVEN : secret;
  }

  /** A call has been answered. {@code answer} is its answer header, or null. */
  public synchronized void heard(String service, String version, String answer) {
    if (answer == null || answer.isEmpty()) {
      note(service, version, false);
    } else {
      proven = true;
      for (String entry : answer.split(",")) {
        add(entry.trim());
      }
    }
    tell();
  }

  /** The answer header's value. Null unless the tag is proven, so that a guess learns nothing. */
  public synchronized String answer() {
    return proven ? String.join(", ", answerers) : null;
  }

  synchronized void prove() {
    proven = true;
    tell();
  }

  synchronized void note(String service, String version, boolean isPreviewed) {
    String label = version == null || version.isEmpty() ? "" : "=" + quoted(version);
    add(quoted(service) + label + (isPreviewed ? ";preview" : ""));
  }

  /** Sets the response's headers now and at each change. Null ends that, before it is recycled. */
  synchronized void answerTo(BiConsumer<String, String> setHeader) {
    response = setHeader;
    tell();
  }

  private void tell() {
    if (proven && response != null) {
      response.accept(ANSWER_HEADER, answer());
      response.accept("Cache-Control", "no-store"); // or a cache might show a user the preview
    }
  }

  private void add(String entry) {
    int length = String.join(", ", answerers).length() + 2 + entry.length();
    if (length <= LONGEST_ANSWER && ENTRY.matcher(entry).matches()) {
      answerers.add(entry);
    }
  }

  private static String quoted(String text) {
    StringBuilder quoted = new StringBuilder();
    for (byte each : text.getBytes(StandardCharsets.UTF_8)) {
      boolean plain = each > 0 && (Character.isLetterOrDigit(each) || "_.~-".indexOf(each) >= 0);
      quoted.append(plain ? String.valueOf((char) each) : String.format("%%%02X", each));
    }
    return quoted.toString();
  }
}
