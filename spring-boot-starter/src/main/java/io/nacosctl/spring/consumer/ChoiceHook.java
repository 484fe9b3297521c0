package io.nacosctl.spring.consumer;

import io.nacosctl.spring.preview.PreviewTag;
import java.util.Map;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.client.loadbalancer.RequestData;
import org.springframework.cloud.client.loadbalancer.RequestDataContext;
import org.springframework.cloud.loadbalancer.blocking.client.BlockingLoadBalancerClient;

/** Sees who asks the blocking balancer client: a known client, Gateway MVC, or the team's code. */
final class ChoiceHook extends ClientHook {
  ChoiceHook(Dependencies dependencies) {
    super(dependencies, "choose", "execute");
  }

  @Override
  boolean prepare(Object bean) {
    return bean instanceof BlockingLoadBalancerClient;
  }

  @Override
  Object around(MethodInvocation invocation) throws Throwable {
    Object[] arguments = invocation.getArguments();
    Call outer = Call.CURRENT.get();
    if (arguments[0] == null || outer != null && outer.dependency.service.equals(arguments[0])) {
      return invocation.proceed();
    }
    Dependency dependency = dependencies.get((String) arguments[0]);
    CallSlot slot = gatewaySlot(arguments[arguments.length - 1]);
    if (slot == null) {
      dependency.distrust(Doubt.UNCOUNTED_CLIENT);
      return invocation.proceed();
    }
    PreviewTag tag = TaggedCalls.await(dependency);
    Call.CURRENT.set(slot.open(dependency).tagged(tag));
    try {
      return invocation.proceed();
    } finally {
      Call.CURRENT.set(outer);
    }
  }

  /** Gateway MVC passes on the attributes of the request that it routes. */
  private static CallSlot gatewaySlot(Object request) {
    Object context = request instanceof Request ? ((Request<?>) request).getContext() : null;
    RequestData data =
        context instanceof RequestDataContext
            ? ((RequestDataContext) context).getClientRequest()
            : null;
    Map<String, Object> attributes = data == null ? null : data.getAttributes();
    return attributes == null ? null : (CallSlot) attributes.get(CallSlot.ATTRIBUTE);
  }
}
