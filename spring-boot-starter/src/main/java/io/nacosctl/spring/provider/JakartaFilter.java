package io.nacosctl.spring.provider;

import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.provider.Requests.Request;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Counts requests on jakarta.servlet, which shares no type with the other servlet API. */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class JakartaFilter implements Filter {
  private final Requests requests;

  JakartaFilter(Requests requests) {
    this.requests = requests;
  }

  @Override
  public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    HttpServletRequest http = (HttpServletRequest) request;
    if (requests.management.covers(
        http.getRequestURI(), http.getContextPath().length(), http::getHeader)) {
      chain.doFilter(request, response);
      return;
    }
    HttpServletResponse answer = (HttpServletResponse) response;
    Request call =
        requests.begin(
            http.getHeader(Names.CALLER_HEADER),
            () -> peer(http),
            http::getHeader,
            answer::getContentType);
    boolean threw = true;
    try {
      chain.doFilter(request, response);
      threw = false;
    } finally {
      if (request.isAsyncStarted()) {
        request.getAsyncContext().addListener(new UntilComplete(call, http, answer));
      } else {
        end(call, http, answer, threw);
      }
    }
  }

  private void end(
      Request call, ServletRequest request, HttpServletResponse answer, boolean threw) {
    try {
      if (answer.getStatus() == HttpServletResponse.SC_SWITCHING_PROTOCOLS) {
        requests.webSockets.opened(
            request.getServletContext().getAttribute("jakarta.websocket.server.ServerContainer"));
      }
      call.count(threw || answer.getStatus() >= 500, request::getAttribute);
    } finally {
      call.end();
    }
  }

  private static String peer(HttpServletRequest request) {
    ServletRequest own = request;
    while (own instanceof ServletRequestWrapper) {
      own = ((ServletRequestWrapper) own).getRequest();
    }
    return Peer.of(own, own.getRemoteAddr(), request::getHeader);
  }

  private final class UntilComplete implements AsyncListener {
    private final Request call;
    private final ServletRequest request;
    private final HttpServletResponse answer;
    private volatile boolean threw;

    UntilComplete(Request call, ServletRequest request, HttpServletResponse answer) {
      this.call = call;
      this.request = request;
      this.answer = answer;
    }

    @Override
    public void onComplete(AsyncEvent event) {
      end(call, request, answer, threw);
    }

    @Override
    public void onStartAsync(AsyncEvent event) {
      event.getAsyncContext().addListener(this);
    }

    @Override
    public void onTimeout(AsyncEvent event) {}

    @Override
    public void onError(AsyncEvent event) {
      threw = true;
    }
  }
}
