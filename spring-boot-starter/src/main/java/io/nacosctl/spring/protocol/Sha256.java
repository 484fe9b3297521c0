package io.nacosctl.spring.protocol;

import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;

final class Sha256 {
  private Sha256() {}

  /** The first bytes of the hash, big-endian. */
  static long prefix(String text, int bytes) {
    return new BigInteger(1, Arrays.copyOf(of(text), bytes)).longValue();
  }

  static String hex(String text) {
    return String.format("%064x", new BigInteger(1, of(text)));
  }

  private static byte[] of(String text) {
    try {
      return MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every Java has SHA-256", e);
    }
  }
}
