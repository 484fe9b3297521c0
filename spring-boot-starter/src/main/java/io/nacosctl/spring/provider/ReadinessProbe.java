package io.nacosctl.spring.provider;

import io.nacosctl.spring.support.Fields;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.AvailabilityState;
import org.springframework.boot.availability.ReadinessState;

/**
 * What Actuator's readiness probe reads the application's state through. The application itself
 * keeps its own state and events, and the probe never says more than they do.
 */
final class ReadinessProbe implements ApplicationAvailability {
  /** By name, since Boot 4 has moved its class. */
  static final String INDICATOR = "readinessStateHealthIndicator";

  private static final String FIELD = "applicationAvailability";

  private final ApplicationAvailability own;
  private final Readiness readiness;

  private ReadinessProbe(ApplicationAvailability own, Readiness readiness) {
    this.own = own;
    this.readiness = readiness;
  }

  /** False if the application has replaced the indicator with one of its own. */
  static boolean hold(BeanFactory beans, Readiness readiness) {
    Object indicator = beans.getBean(INDICATOR);
    Object own = Fields.find(indicator, FIELD);
    boolean held =
        own instanceof ApplicationAvailability
            && Fields.trySet(
                indicator, FIELD, new ReadinessProbe((ApplicationAvailability) own, readiness));
    if (!held) {
      LogFactory.getLog(ReadinessProbe.class)
          .warn(INDICATOR + " is not Spring Boot's own, so it does not wait for consumers");
    }
    return held;
  }

  @Override
  public <S extends AvailabilityState> S getState(Class<S> type, S defaultState) {
    S state = getState(type);
    return state == null ? defaultState : state;
  }

  @Override
  public <S extends AvailabilityState> S getState(Class<S> type) {
    return type == ReadinessState.class && !readiness.isReady()
        ? type.cast(ReadinessState.REFUSING_TRAFFIC)
        : own.getState(type);
  }

  @Override
  public <S extends AvailabilityState> AvailabilityChangeEvent<S> getLastChangeEvent(
      Class<S> type) {
    return own.getLastChangeEvent(type);
  }
}
