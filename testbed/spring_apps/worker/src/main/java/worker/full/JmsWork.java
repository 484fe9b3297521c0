package worker.full;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Profile;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import worker.Journal;

/** Work that the starter cannot hold. Its ActiveMQ broker runs inside this process. */
@RestController
@Profile("jms")
class JmsWork {
  @Autowired private JmsTemplate jms;
  @Autowired private Journal journal;

  @JmsListener(destination = "invoices")
  void receive(String id) {
    journal.handle("jms", id);
  }

  @PostMapping("/jms")
  void send(@RequestParam String id) {
    jms.convertAndSend("invoices", id);
  }
}
