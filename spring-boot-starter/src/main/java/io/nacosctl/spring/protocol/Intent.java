package io.nacosctl.spring.protocol;

import com.alibaba.nacos.common.utils.JacksonUtils;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** What nacosctl's record says of one version. */
public enum Intent {
  LIVE,
  CANARY,
  STANDBY,
  RETIRED,
  REJECTED,
  OFFLINE,
  /** The instance's own settings decide. */
  NONE;

  /**
   * The entry for an instance. {@code json} is null if there is no record, {@code build} is null if
   * unknown, and {@code now} is in seconds since the epoch.
   */
  public static Intent of(
      String json, Map<String, String> labels, String build, String address, long now) {
    if (json == null || json.isEmpty()) {
      return NONE;
    }
    Map<?, ?> intent = parse(json);
    if (!Integer.valueOf(1).equals(intent.get("format"))) {
      throw new IllegalArgumentException(
          "the intent is in a format that this starter does not know");
    }
    if (!(intent.get("version_key") instanceof String && intent.get("versions") instanceof Map)) {
      throw new IllegalArgumentException("the intent lacks version_key or versions");
    }
    Object roll = intent.get("replacing");
    if (roll instanceof Map && isHeld((Map<?, ?>) roll, build, address, now)) {
      return OFFLINE;
    }
    String version = Objects.toString(labels.get(intent.get("version_key")), "");
    Object entry = ((Map<?, ?>) intent.get("versions")).get(version);
    for (Intent each : values()) {
      if (each.name().toLowerCase(Locale.ROOT).equals(entry)) {
        return each == LIVE && isOtherBuild(intent, version, build) ? NONE : each;
      }
    }
    return NONE;
  }

  /** Whether any version is a canary, in an intent that {@link #of} has accepted. */
  public static boolean hasCanary(String json) {
    return json != null
        && !json.isEmpty()
        && ((Map<?, ?>) parse(json).get("versions")).containsValue("canary");
  }

  /** A roll keeps a replacement offline until its gates have passed, whatever its label. */
  private static boolean isHeld(Map<?, ?> roll, String build, String address, long now) {
    Object until = roll.get("until");
    boolean underWay = until instanceof Number && now < ((Number) until).longValue();
    return lists(roll.get("addresses"), address)
        || underWay && build != null && !lists(roll.get("builds"), build);
  }

  private static boolean lists(Object list, String entry) {
    return list instanceof List && ((List<?>) list).contains(entry);
  }

  /** A live label stands only for the builds that were released under it. */
  private static boolean isOtherBuild(Map<?, ?> intent, String version, String build) {
    Object builds = intent.get("builds");
    Object released = builds instanceof Map ? ((Map<?, ?>) builds).get(version) : null;
    if (!(released instanceof List)) {
      return false; // 0.1.0 recorded no builds
    }
    // An empty list says that what was released had no id, as with no companion.
    return ((List<?>) released).isEmpty() ? build != null : !lists(released, build);
  }

  /** Whether the instance should be enabled, given what it would be without an entry. */
  public boolean enabled(boolean otherwise) {
    return this == NONE || this == CANARY ? otherwise : this == LIVE;
  }

  public boolean demands(boolean enabled) {
    return enabled(!enabled) == enabled;
  }

  private static Map<?, ?> parse(String json) {
    try {
      return Objects.requireNonNull(JacksonUtils.toObj(json, Map.class));
    } catch (RuntimeException e) {
      throw new IllegalArgumentException("the intent is not a JSON object", e);
    }
  }
}
