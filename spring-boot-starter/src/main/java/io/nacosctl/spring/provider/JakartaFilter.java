package io.nacosctl.spring.provider;

import io.nacosctl.spring.protocol.Names;
import io.nacosctl.spring.provider.Callers.Caller;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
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
        http.getRequestURI(), http.getContextPath().length(), http.getHeader("User-Agent"))) {
      chain.doFilter(request, response);
      return;
    }
    Caller caller =
        requests.begin(
            http.getHeader(Names.CALLER_HEADER), http, HttpServletRequest::getRemoteAddr);
    HttpServletResponse answer = (HttpServletResponse) response;
    boolean threw = true;
    try {
      chain.doFilter(request, response);
      threw = false;
    } finally {
      if (request.isAsyncStarted()) {
        request.getAsyncContext().addListener(new UntilComplete(caller, answer));
      } else {
        requests.end(caller, threw || answer.getStatus() >= 500);
      }
    }
  }

  private final class UntilComplete implements AsyncListener {
    private final Caller caller;
    private final HttpServletResponse answer;
    private volatile boolean threw;

    UntilComplete(Caller caller, HttpServletResponse answer) {
      this.caller = caller;
      this.answer = answer;
    }

    @Override
    public void onComplete(AsyncEvent event) {
      requests.end(caller, threw || answer.getStatus() >= 500);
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
