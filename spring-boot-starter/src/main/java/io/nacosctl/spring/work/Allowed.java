package io.nacosctl.spring.work;

/** Which work an instance may do now. */
public enum Allowed {
  /** It is offline. */
  NOTHING,
  /** It serves calls, but must not compete for work that instances share: it may be a canary. */
  OWN_WORK,
  ALL_WORK;

  public boolean covers(boolean shared) {
    return this == ALL_WORK || this == OWN_WORK && !shared;
  }
}
