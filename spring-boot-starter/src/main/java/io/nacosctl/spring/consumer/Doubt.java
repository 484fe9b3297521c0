package io.nacosctl.spring.consumer;

/** Why a report cannot vouch for the process's calls, and what the team can do about it. */
final class Doubt {
  static final Doubt UNCOUNTED_CLIENT =
      new Doubt(
          "its own code asks the balancer for instances, and those calls cannot be counted",
          "Make those calls with Feign or a @LoadBalanced RestTemplate, RestClient or WebClient.");

  static final Doubt OLD_BALANCER =
      new Doubt(
          "it has Ribbon or a LoadBalancer older than 3.1, which keeps an old list",
          "Move it to Spring Cloud 2021.0 or later.");

  static final Doubt OTHER_PROTOCOL =
      new Doubt(
          "it may call by gRPC or Dubbo, which no companion sees",
          "If it never calls this service, name it in the setting 'watchers'.");

  static final Doubt NO_SUBSTITUTE =
      new Doubt(
          "its own balancer may keep an old list, and no instance is left to take those calls",
          "Put an instance online.");

  final String why;
  final String fix;

  private Doubt(String why, String fix) {
    this.why = why;
    this.fix = fix;
  }

  static Doubt unlisted(String address) {
    return new Doubt(
        "a call went to " + address + ", which Nacos does not list",
        "Register that address, or take it out of the consumer's settings and restart the consumer.");
  }
}
