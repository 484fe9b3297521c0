package extras;

import com.alibaba.cloud.nacos.registry.NacosAutoServiceRegistration;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** The preStop hook that many applications have. It also closes their Nacos client. */
@RestController
public class PreStop {
  private final NacosAutoServiceRegistration registration;

  PreStop(NacosAutoServiceRegistration registration) {
    this.registration = registration;
  }

  @PostMapping("/actuator/pre-stop")
  void preStop() {
    registration.destroy();
  }
}
