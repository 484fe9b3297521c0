package io.nacosctl.spring.preview;

import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.protocol.Preview;
import io.nacosctl.spring.protocol.Report;
import java.util.Collections;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * This instance's part in its service's preview: knowing the tag, counting its calls, and offering
 * itself. A process that does not register has none, and only passes tags on.
 */
public final class OwnPreview {
  private static final Pattern VALUE =
      Pattern.compile("([0-9a-f]{32})(" + PreviewTag.PROVEN + ")?");

  private volatile String service;
  private volatile String version;
  private volatile String address;
  private volatile Preview preview = Preview.NONE;
  private Map<String, Long> calls = Collections.emptyMap();

  /** What the answer header calls this process. The version may be null. */
  public void named(String service, String version) {
    this.service = service;
    this.version = version;
  }

  public void follow(Preview preview, String address) {
    this.address = address;
    this.preview = preview;
  }

  /** The tag of a call that has these headers; null if it has none. Call it once for each call. */
  public PreviewTag receive(UnaryOperator<String> headers) {
    Matcher value = match(headers);
    if (value == null) {
      return null;
    }
    PreviewTag tag = new PreviewTag(value.group(1));
    Preview current = preview;
    boolean isOpen = current.hash.equals(tag.hash) && !Preview.isOver(current.until);
    if (isOpen) {
      count(Preview.idOf(current.hash));
    }
    // Only a companion's word counts. A caller from outside does not know this instance's address.
    String caller = headers.apply(Names.CALLER_HEADER);
    boolean fromCompanion = address != null && caller != null && caller.endsWith(" " + address);
    if (isOpen || value.group(2) != null && fromCompanion) {
      tag.prove();
    }
    tag.note(
        service,
        current.version == null ? version : current.version,
        isOpen && current.isOfThisVersion);
    return tag;
  }

  /** Whether the call has come for this version's preview, so its caller took it from no list. */
  public boolean isFor(UnaryOperator<String> headers) {
    Preview current = preview;
    Matcher value =
        current.isOfThisVersion && !Preview.isOver(current.until) ? match(headers) : null;
    return value != null && current.hash.equals(Preview.hashOf(value.group(1)));
  }

  /** The signal that tells consumers of this instance, which Nacos hides; null for none. */
  public String offer() {
    Preview current = preview;
    return current.isOfThisVersion && !current.isLeftOut && !Preview.isOver(current.until)
        ? current.hash + " " + current.until + " " + address
        : null;
  }

  /** The count is that of the last preview, also once it has ended. */
  public synchronized void describe(Report report) {
    Preview current = preview;
    report
        .with("previews", true)
        .with("preview", Preview.isOver(current.until) ? null : Preview.idOf(current.hash))
        .with("tagged_calls", calls);
  }

  private synchronized void count(String id) {
    calls = Collections.singletonMap(id, calls.getOrDefault(id, 0L) + 1);
  }

  private static Matcher match(UnaryOperator<String> headers) {
    String text = TagHeaders.value(headers);
    Matcher value = text == null ? null : VALUE.matcher(text);
    return value != null && value.matches() ? value : null;
  }
}
