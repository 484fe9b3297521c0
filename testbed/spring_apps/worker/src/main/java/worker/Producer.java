package worker;

import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.LogFactory;
import org.apache.rocketmq.client.impl.factory.MQClientInstance;
import org.apache.rocketmq.client.producer.SendResult;
import org.apache.rocketmq.spring.core.RocketMQTemplate;
import org.springframework.amqp.core.MessageBuilder;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Profile;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.util.ClassUtils;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Sends to "<name>-<kind>", and journals each message that the broker has confirmed. */
@RestController
@Profile("producer")
class Producer {
  private static final String BUS_EVENT =
      """
      {"type": "EnvironmentChangeRemoteApplicationEvent", "id": "%s", "values": {},
       "originService": "console", "destinationService": "**"}
      """;

  private final AtomicLong ids = new AtomicLong();
  @Autowired private ApplicationContext context;
  @Autowired private Journal journal;

  @Value("${worker.name}")
  private String name;

  private List<String> streaming = List.of();

  /** Not a scheduled job, so that a worker can be the producer while it is offline. */
  Producer() {
    var threads = new CustomizableThreadFactory("producer-");
    threads.setDaemon(true);
    Executors.newSingleThreadScheduledExecutor(threads)
        .scheduleWithFixedDelay(this::sendNext, 0, 100, TimeUnit.MILLISECONDS);
  }

  /** Returns when no more of the earlier kinds will be sent. */
  @PostMapping("/stream")
  void stream(@RequestParam List<String> kinds) {
    synchronized (ids) {
      streaming = kinds;
    }
  }

  private void sendNext() {
    synchronized (ids) {
      for (String kind : streaming) {
        try {
          send(kind, String.valueOf(ids.incrementAndGet()));
        } catch (Exception e) {
          LogFactory.getLog(Producer.class).error("Cannot send to " + kind, e);
        }
      }
    }
  }

  @PostMapping("/send")
  @SuppressWarnings("unchecked")
  void send(@RequestParam String kind, @RequestParam String id) throws Exception {
    String to = name + "-" + kind;
    if (kind.equals("broadcast")) {
      context.getBean(RabbitTemplate.class).convertAndSend(to, "", id);
    } else if (kind.equals("bus")) {
      var event = MessageBuilder.withBody(BUS_EVENT.formatted(id).getBytes());
      context
          .getBean(RabbitTemplate.class)
          .send(to, "", event.setContentType("application/json").build());
    } else if (kind.equals("redis")) {
      context.getBean(Sender.class).send(id);
    } else if (kind.startsWith("rabbit")) {
      context
          .getBean(RabbitTemplate.class)
          .invoke(
              rabbit -> {
                rabbit.execute(channel -> channel.queueDeclare(to, true, false, false, null));
                rabbit.convertAndSend(to, id);
                rabbit.waitForConfirmsOrDie(60_000);
                return null;
              });
    } else if (kind.startsWith("kafka")) {
      context.getBean(KafkaTemplate.class).send(to, id, id).get();
    } else {
      context.getBean(RocketMQTemplate.class).syncSend(to, id, 60_000);
    }
    journal.write("sent", kind, id);
  }

  /** Sends a message, then has each member of its group handle it again, as the dashboard can. */
  @PostMapping("/resend")
  void resend(@RequestParam String kind, @RequestParam String id) throws Exception {
    String topic = name + "-" + kind;
    var template = context.getBean(RocketMQTemplate.class);
    SendResult sent = template.syncSend(topic, id, 60_000);
    journal.write("sent", kind, id);
    var client =
        (MQClientInstance)
            new DirectFieldAccessor(template.getProducer())
                .getPropertyValue("defaultMQProducerImpl.mQClientFactory");
    String broker = client.findBrokerAddressInPublish(sent.getMessageQueue().getBrokerName());
    var api = client.getMQClientAPIImpl();
    // Older clients have another signature.
    var directly =
        ClassUtils.getMethod(api.getClass(), "consumeMessageDirectly", (Class<?>[]) null);
    for (String member : api.getConsumerIdListByGroup(broker, topic, 60_000)) {
      directly.invoke(api, broker, topic, member, topic, sent.getOffsetMsgId(), 60_000);
      journal.write("sent", kind, id);
    }
  }
}
