package sample.servlet;

import java.net.URI;
import java.util.Map;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.context.annotation.Lazy;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import sample.Target;

@RestController
@EnableFeignClients(clients = FeignCalls.Provider.class)
class FeignCalls {
  private final Provider client;
  private final Target target;

  FeignCalls(@Lazy Provider client, Target target) {
    this.client = client;
    this.target = target;
  }

  @GetMapping(path = "/call", params = "client=Feign")
  String call(@RequestParam Map<String, String> query) {
    return client.hello(URI.create("http://" + target.of(query).getHost()), query);
  }

  @FeignClient("provider")
  public interface Provider {
    @GetMapping("/hello")
    String hello(URI service, @RequestParam Map<String, String> query);
  }
}
