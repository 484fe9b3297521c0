package io.nacosctl.spring.nacos;

/** Sessions for tests in other packages. */
public final class Sessions {
  private Sessions() {}

  public static Session first() {
    return new Session(null, null, null, false);
  }
}
