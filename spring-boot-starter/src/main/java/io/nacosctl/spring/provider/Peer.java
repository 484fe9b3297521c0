package io.nacosctl.spring.provider;

import io.nacosctl.spring.protocol.Names;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.util.function.UnaryOperator;
import org.springframework.util.ReflectionUtils;

/**
 * The IP address at the other end of a request's connection. A server that honours forwarded
 * headers gives the end user's as the remote address, and that must not be written into Nacos.
 */
final class Peer {
  private static final ClassValue<UnaryOperator<Object>> READERS =
      new ClassValue<UnaryOperator<Object>>() {
        @Override
        protected UnaryOperator<Object> computeValue(Class<?> type) {
          return reader(type);
        }
      };

  private Peer() {}

  /** {@code request} is the server's own, or null; {@code remote} is what the application sees. */
  static String of(Object request, String remote, UnaryOperator<String> headers) {
    Object peer = request == null ? null : READERS.get(request.getClass()).apply(request);
    if (peer instanceof InetSocketAddress) {
      peer = ip((InetSocketAddress) peer);
    }
    if (peer instanceof String) {
      return (String) peer;
    }
    boolean forwarded =
        remote == null
            || String.valueOf(headers.apply("X-Forwarded-For")).contains(remote)
            || String.valueOf(headers.apply("Forwarded")).contains(remote);
    return forwarded ? Names.MORE : remote;
  }

  /** Null for an address that was taken from a header, which is never resolved. */
  static String ip(InetSocketAddress address) {
    return address == null || address.isUnresolved() ? null : address.getAddress().getHostAddress();
  }

  private static UnaryOperator<Object> reader(Class<?> type) {
    Method netty = ReflectionUtils.findMethod(type, "connectionRemoteAddress");
    if (netty != null) {
      ReflectionUtils.makeAccessible(netty);
      return request -> ReflectionUtils.invokeMethod(netty, request);
    }
    Field inner = ReflectionUtils.findField(type, "request");
    Method tomcat =
        inner == null ? null : ReflectionUtils.findMethod(inner.getType(), "getPeerAddr");
    if (tomcat != null) {
      ReflectionUtils.makeAccessible(inner);
      return facade ->
          ReflectionUtils.invokeMethod(tomcat, ReflectionUtils.getField(inner, facade));
    }
    return request -> null;
  }
}
