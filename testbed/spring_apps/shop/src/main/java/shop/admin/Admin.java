package shop.admin;

import de.codecentric.boot.admin.server.config.EnableAdminServer;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Spring Boot Admin subscribes to every service, and probes every instance. */
@EnableAdminServer
@SpringBootApplication(proxyBeanMethods = false)
public class Admin {
  public static void main(String[] args) {
    SpringApplication.run(Admin.class, args);
  }
}
