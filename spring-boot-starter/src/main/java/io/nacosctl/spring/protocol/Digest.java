package io.nacosctl.spring.protocol;

import com.alibaba.nacos.api.naming.pojo.Instance;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.StringJoiner;

/** A fixed-size summary of a list, in buckets so that unrelated instances do not upset it. */
public final class Digest {
  private static final int BUCKETS = 32;

  private Digest() {}

  public static String of(Collection<Instance> instances) {
    Long[] sums = new Long[BUCKETS];
    Set<String> entries = new HashSet<>();
    for (Instance instance : instances) {
      String entry =
          instance.toInetAddr() + ":" + (long) Math.floor(instance.getWeight() * 100 + 0.5);
      if (entries.add(entry)) {
        int bucket = bucket(instance.toInetAddr());
        sums[bucket] = (sums[bucket] == null ? 0 : sums[bucket]) + Sha256.prefix(entry, 5);
      }
    }
    StringJoiner digest = new StringJoiner(".");
    for (Long sum : sums) {
      digest.add(sum == null ? "" : String.format("%010x", sum % (1L << 40)));
    }
    return digest.toString();
  }

  /** What a digest holds in the bucket of an address, or null if it is no digest. */
  public static String at(String address, String digest) {
    String[] buckets = digest.split("\\.", -1);
    return buckets.length == BUCKETS ? buckets[bucket(address)] : null;
  }

  private static int bucket(String address) {
    return (int) Sha256.prefix(address, 1) % BUCKETS;
  }
}
