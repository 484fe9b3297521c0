package extras;

import org.springframework.cloud.context.refresh.ContextRefresher;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Does what a change to the application's config in Nacos does. */
@RestController
public class Refresh {
  private final ContextRefresher refresher;

  Refresh(ContextRefresher refresher) {
    this.refresher = refresher;
  }

  @PostMapping("/actuator/refresh")
  void refresh() {
    refresher.refresh();
  }
}
