package worker;

/** Sends to a broker that not every build has. */
public interface Sender {
  void send(String id);
}
