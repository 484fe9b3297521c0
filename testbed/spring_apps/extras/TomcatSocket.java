package extras;

import jakarta.servlet.ServletContext;
import jakarta.websocket.DeploymentException;
import jakarta.websocket.OnMessage;
import jakarta.websocket.server.ServerContainer;
import jakarta.websocket.server.ServerEndpoint;
import org.springframework.beans.factory.annotation.Autowired;

/** A WebSocket that stays open until its client closes it. */
public class TomcatSocket {
  @ServerEndpoint("/socket")
  public static class Silent {
    @OnMessage
    public void ignore(String message) {}
  }

  @Autowired
  void serve(ServletContext servlet) throws DeploymentException {
    ((ServerContainer) servlet.getAttribute(ServerContainer.class.getName()))
        .addEndpoint(Silent.class);
  }
}
