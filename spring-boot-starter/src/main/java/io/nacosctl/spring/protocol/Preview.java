package io.nacosctl.spring.protocol;

import com.alibaba.nacos.common.utils.JacksonUtils;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** What the intent says of previews to one instance. */
public final class Preview {
  public static final Preview NONE = new Preview(null, "", 0, false, false);

  /** The instance's own version; null while there is no intent to say which label holds it. */
  public final String version;

  public final String hash;

  /** In seconds since the epoch. */
  public final long until;

  public final boolean isOfThisVersion;
  public final boolean isLeftOut;

  private Preview(
      String version, String hash, long until, boolean isOfThisVersion, boolean isLeftOut) {
    this.version = version;
    this.hash = hash;
    this.until = until;
    this.isOfThisVersion = isOfThisVersion;
    this.isLeftOut = isLeftOut;
  }

  /** From an intent that {@link Intent#of} has accepted. */
  public static Preview of(String json, Map<String, String> labels, String address) {
    if (json == null || json.isEmpty()) {
      return NONE;
    }
    Map<?, ?> intent = JacksonUtils.toObj(json, Map.class);
    String version = Objects.toString(labels.get(intent.get("version_key")), "");
    Object entry = intent.get("preview");
    Map<?, ?> preview = entry instanceof Map ? (Map<?, ?>) entry : null;
    if (preview == null
        || !(preview.get("until") instanceof Number)
        || !String.valueOf(preview.get("hash")).matches("[0-9a-f]{64}")) {
      return new Preview(version, "", 0, false, false);
    }
    Object leftOut = preview.get("left_out");
    return new Preview(
        version,
        (String) preview.get("hash"),
        ((Number) preview.get("until")).longValue(),
        version.equals(preview.get("version")),
        leftOut instanceof List && ((List<?>) leftOut).contains(address));
  }

  public static String hashOf(String secret) {
    return Sha256.hex(secret);
  }

  /** What reports call the preview. */
  public static String idOf(String hash) {
    return hash.substring(0, 12);
  }

  public static boolean isOver(long until) {
    return System.currentTimeMillis() / 1000 >= until;
  }

  @Override
  public String toString() {
    return version + " " + hash + " " + until + " " + isOfThisVersion + " " + isLeftOut;
  }
}
