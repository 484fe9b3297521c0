package testbed;

import com.alibaba.nacos.client.auth.ram.RamClientAuthServiceImpl;
import com.alibaba.nacos.client.auth.ram.identify.StsConfig;
import com.alibaba.nacos.common.utils.JacksonUtils;
import com.alibaba.nacos.plugin.auth.api.LoginIdentityContext;
import com.alibaba.nacos.plugin.auth.api.RequestResource;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;

/** Prints the fields with which Nacos's own client signs each request, as one line of JSON. */
public class Signer {
  /** The argument is a JSON array of requests. */
  public static void main(String[] arguments) throws Exception {
    for (var request : JacksonUtils.toObj(arguments[0])) {
      String id = request.get("id").asText();
      String secret = request.get("secret").asText();
      String token = request.get("token").asText();
      // Given in full, so that the client asks no service for it.
      Map<String, String> temporary =
          Map.of("AccessKeyId", id, "AccessKeySecret", secret, "SecurityToken", token);
      StsConfig.getInstance().setCacheSecurityCredentials(false);
      StsConfig.getInstance()
          .setSecurityCredentials(token.isEmpty() ? null : JacksonUtils.toJson(temporary));

      Properties settings = new Properties();
      settings.putAll(Map.of("accessKey", id, "secretKey", secret));
      settings.put("signatureRegionId", request.get("region").asText());
      RamClientAuthServiceImpl client = new RamClientAuthServiceImpl();
      client.login(settings);

      RequestResource resource = new RequestResource();
      resource.setType(request.get("kind").asText());
      resource.setNamespace(request.get("tenant").asText());
      resource.setGroup(request.get("group").asText());
      resource.setResource(request.get("name").asText());
      LoginIdentityContext signed = client.getLoginIdentityContext(resource);
      Map<String, String> fields = new TreeMap<>();
      signed.getAllKey().forEach(name -> fields.put(name, signed.getParameter(name)));
      System.out.println(JacksonUtils.toJson(fields));
    }
    System.exit(0);
  }
}
