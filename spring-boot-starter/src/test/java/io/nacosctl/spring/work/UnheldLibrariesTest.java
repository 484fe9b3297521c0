package io.nacosctl.spring.work;

import static org.assertj.core.api.Assertions.assertThat;

import io.nacosctl.spring.protocol.Report;
import java.lang.reflect.Proxy;
import javax.jms.ConnectionFactory;
import org.apache.rocketmq.client.support.DefaultListenerContainer;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.jms.annotation.EnableJms;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.objenesis.ObjenesisStd;
import tech.powerjob.worker.PowerJobSpringWorker;

class UnheldLibrariesTest {
  private final ApplicationContextRunner jms =
      new ApplicationContextRunner().withUserConfiguration(Jms.class);

  @Test
  void namesJmsListeners() {
    jms.run(
        context ->
            assertThat(notHeld(context.getBean(Hold.class)))
                .containsExactly("JMS listener audit", "JMS listener orders"));
  }

  @Test
  void leavesOutWhatTheApplicationOptedOut() {
    jms.withPropertyValues("nacosctl.work.exclude=JMS listener au*")
        .run(
            context ->
                assertThat(notHeld(context.getBean(Hold.class)))
                    .containsExactly("JMS listener orders"));
  }

  /** The libraries' own classes, not started: they would look for their servers. */
  @Test
  void namesSnailJobPowerJobAndRocketMq5() throws Exception {
    Hold libraries = new UnheldLibraries();
    libraries.setEnvironment(new StandardEnvironment());
    DefaultListenerContainer rocket = new DefaultListenerContainer();
    rocket.setTopic("orders");
    Class<?> snail = Class.forName("com.aizuda.snailjob.client.common.init.SnailJobStartListener");
    ObjenesisStd maker = new ObjenesisStd();
    for (Object bean :
        new Object[] {
          rocket,
          maker.newInstance(snail),
          maker.newInstance(PowerJobSpringWorker.class),
          "another bean"
        }) {
      libraries.postProcessBeforeInitialization(bean, "bean");
    }
    assertThat(notHeld(libraries))
        .containsExactly("PowerJob", "RocketMQ v5 listener orders", "SnailJob");
  }

  private static Object[] notHeld(Hold libraries) {
    WorkReport work = new WorkReport();
    libraries.describe(work);
    Report report = new Report();
    work.addTo(report);
    return report.list("not_held").toArray();
  }

  @EnableJms
  static class Jms {
    @Bean
    static UnheldLibraries libraries() {
      return new UnheldLibraries();
    }

    @Bean
    DefaultJmsListenerContainerFactory jmsListenerContainerFactory() {
      DefaultJmsListenerContainerFactory factory = new DefaultJmsListenerContainerFactory();
      factory.setConnectionFactory(
          (ConnectionFactory)
              Proxy.newProxyInstance(
                  getClass().getClassLoader(),
                  new Class<?>[] {ConnectionFactory.class},
                  (proxy, method, arguments) -> null));
      factory.setAutoStartup(false);
      return factory;
    }

    @JmsListener(destination = "orders")
    @JmsListener(destination = "audit")
    void receive(String message) {}
  }
}
