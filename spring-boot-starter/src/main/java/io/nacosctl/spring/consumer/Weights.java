package io.nacosctl.spring.consumer;

import java.util.Arrays;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** Picks from a list in proportion to Nacos weight. */
public final class Weights<T> {
  /** Steps of the golden ratio cover a circle evenly, so even a few calls get the right shares. */
  private static final long GOLDEN_STEP = 0x9e3779b97f4a7c15L;

  public final boolean even;
  private final List<T> instances;
  private final double[] upTo;

  public Weights(List<T> instances, ToDoubleFunction<T> weightOf) {
    this.instances = instances;
    upTo = new double[instances.size()];
    double total = 0;
    boolean same = true;
    for (int i = 0; i < upTo.length; i++) {
      double weight = weightOf.applyAsDouble(instances.get(i));
      total += weight;
      upTo[i] = total;
      same &= Math.abs(weight - upTo[0]) < 1e-6; // r-nacos holds 1 as 1.0000001
    }
    even = same;
  }

  public T pick(long turn) {
    double fraction = (turn * GOLDEN_STEP >>> 11) * 0x1p-53;
    int found = Arrays.binarySearch(upTo, fraction * upTo[upTo.length - 1]);
    return instances.get(found >= 0 ? found : -found - 1);
  }
}
