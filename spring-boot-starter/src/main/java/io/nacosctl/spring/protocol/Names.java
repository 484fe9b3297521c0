package io.nacosctl.spring.protocol;

import java.math.BigInteger;
import java.security.SecureRandom;

/** Where a service's reports, signals and intent live in Nacos. */
public final class Names {
  public static final String GROUP = "NACOSCTL";
  public static final String CALLER_HEADER = "Nacosctl-Caller";
  public static final int PROCESS_ID_LENGTH = 12;

  /** Stands for the entries of a list that did not fit. */
  public static final String MORE = "*";

  private final String key;

  public Names(String group, String service) {
    // Java's patterns match code points, so a surrogate pair becomes one underscore.
    String readable = (group + "." + service).replaceAll("[^A-Za-z0-9_.-]", "_");
    key =
        readable.substring(0, Math.min(120, readable.length()))
            + String.format(".%08x", Sha256.prefix(group + "@@" + service, 4));
  }

  public String consumers() {
    return key + ".consumers";
  }

  public String providers() {
    return key + ".providers";
  }

  public String signals() {
    return key + ".signals";
  }

  public String intent() {
    return key + ".intent";
  }

  public static String part(String reportService, int number) {
    return number == 1 ? reportService : reportService + "." + number;
  }

  public static String newProcessId() {
    return String.format("%012x", new BigInteger(4 * PROCESS_ID_LENGTH, new SecureRandom()));
  }

  public static String reportIp(String process) {
    return "127." + hex(process, 0, 2) + "." + hex(process, 2, 4) + "." + hex(process, 4, 6);
  }

  public static int reportPort(String process) {
    return 1 + hex(process, 6, 10) % 65535;
  }

  private static int hex(String text, int from, int to) {
    return Integer.parseInt(text.substring(from, to), 16);
  }
}
