package io.nacosctl.spring.protocol;

import com.alibaba.nacos.api.naming.pojo.Instance;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A piece of a report that fits in one instance. */
public final class Part {
  private static final int SIZE = 900;
  public static final int LONGEST_REPORT = 16 * SIZE;

  private static final String METADATA_KEY = "report";
  private static final Pattern LINE =
      Pattern.compile("1 ([0-9a-f]{12}) ([0-9]{1,18}) ([0-9]{1,2}) ([0-9]{1,2}) (.+)");
  private static final Pattern HEX = Pattern.compile("[0-9a-f]+");

  public final String process;
  public final long sequence;
  public final int number;
  public final int of;
  public final String text;

  private Part(String process, long sequence, int number, int of, String text) {
    this.process = process;
    this.sequence = sequence;
    this.number = number;
    this.of = of;
    this.text = text;
  }

  public static List<Part> split(String process, long sequence, String report) {
    if (report.length() > LONGEST_REPORT) {
      throw new IllegalArgumentException(
          "A report of " + report.length() + " characters is too long");
    }
    int of = (report.length() + SIZE - 1) / SIZE;
    List<Part> parts = new ArrayList<>();
    for (int number = 1; number <= of; number++) {
      String text = report.substring((number - 1) * SIZE, Math.min(number * SIZE, report.length()));
      parts.add(new Part(process, sequence, number, of, text));
    }
    return parts;
  }

  /** The part that an instance carries, or null. */
  public static Part read(Instance instance) {
    String cluster = String.valueOf(instance.getClusterName());
    String line =
        HEX.matcher(cluster).matches()
            ? new String(new BigInteger(cluster, 16).toByteArray(), StandardCharsets.US_ASCII)
            : instance.getMetadata().getOrDefault(METADATA_KEY, "");
    Matcher found = LINE.matcher(line);
    if (!found.matches()) {
      return null;
    }
    return new Part(
        found.group(1),
        Long.parseLong(found.group(2)),
        Integer.parseInt(found.group(3)),
        Integer.parseInt(found.group(4)),
        found.group(5));
  }

  /** An instance at a process's report address that carries nothing. */
  public static Instance blank(String process) {
    Instance instance = new Instance();
    instance.setIp(Names.reportIp(process));
    instance.setPort(Names.reportPort(process));
    instance.setClusterName("DEFAULT");
    return instance;
  }

  /** r-nacos keeps an address's first metadata, so there the cluster name carries the line. */
  public Instance toInstance(boolean rnacos) {
    Instance instance = blank(process);
    String line = "1 " + process + " " + sequence + " " + number + " " + of + " " + text;
    if (rnacos) {
      instance.setClusterName(
          new BigInteger(1, line.getBytes(StandardCharsets.US_ASCII)).toString(16));
    } else {
      instance.addMetadata(METADATA_KEY, line);
    }
    return instance;
  }
}
