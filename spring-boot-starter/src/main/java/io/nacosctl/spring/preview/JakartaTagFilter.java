package io.nacosctl.spring.preview;

import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.core.annotation.Order;

/** Holds a request's tag on jakarta.servlet, which shares no type with the other servlet API. */
@Order(PreviewAutoConfiguration.FILTER_ORDER)
final class JakartaTagFilter implements Filter {
  private final OwnPreview own;

  JakartaTagFilter(OwnPreview own) {
    this.own = own;
  }

  @Override
  public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    HttpServletRequest http = (HttpServletRequest) request;
    if (TagHeaders.value(http::getHeader) == null) {
      chain.doFilter(request, response);
      return;
    }
    PreviewTag tag = own.receive(http::getHeader);
    if (tag == null) {
      chain.doFilter(new WithoutTag(http), response);
      return;
    }
    PreviewAutoConfiguration.followIntoReactor();
    request.setAttribute(PreviewTag.ATTRIBUTE, tag);
    tag.answerTo(((HttpServletResponse) response)::setHeader);
    PreviewTag before = PreviewTag.swap(tag);
    try {
      chain.doFilter(new WithoutTag(http), response);
    } finally {
      PreviewTag.swap(before);
      if (request.isAsyncStarted()) {
        request.getAsyncContext().addListener(new UntilComplete(tag));
      } else {
        tag.answerTo(null);
      }
    }
  }

  private static final class WithoutTag extends HttpServletRequestWrapper {
    WithoutTag(HttpServletRequest request) {
      super(request);
    }

    @Override
    public String getHeader(String name) {
      Enumeration<String> values = getHeaders(name);
      return values.hasMoreElements() ? values.nextElement() : null;
    }

    @Override
    public Enumeration<String> getHeaders(String name) {
      return TagHeaders.without(name, super.getHeaders(name));
    }

    @Override
    public Enumeration<String> getHeaderNames() {
      List<String> names = Collections.list(super.getHeaderNames());
      names.removeIf(name -> getHeader(name) == null);
      return Collections.enumeration(names);
    }

    @Override
    public Cookie[] getCookies() {
      Cookie[] all = super.getCookies();
      return all == null || getHeader(TagHeaders.COOKIE) == null
          ? null
          : Stream.of(all)
              .filter(each -> !PreviewTag.HEADER.equals(each.getName()))
              .toArray(Cookie[]::new);
    }
  }

  private static final class UntilComplete implements AsyncListener {
    private final PreviewTag tag;

    UntilComplete(PreviewTag tag) {
      this.tag = tag;
    }

    @Override
    public void onComplete(AsyncEvent event) {
      tag.answerTo(null);
    }

    @Override
    public void onStartAsync(AsyncEvent event) {
      event.getAsyncContext().addListener(this);
    }

    @Override
    public void onTimeout(AsyncEvent event) {}

    @Override
    public void onError(AsyncEvent event) {}
  }
}
