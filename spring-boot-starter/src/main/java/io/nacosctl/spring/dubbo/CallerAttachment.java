package io.nacosctl.spring.dubbo;

/**
 * The caller header as a Dubbo attachment, which also says the level that the caller reports at.
 */
final class CallerAttachment {
  /** In lower case, as the tri protocol sends it. */
  static final String NAME = "nacosctl-caller";

  private static final String BY_INTERFACE = " interface";

  private CallerAttachment() {}

  static String of(String process, String address, boolean byInterface) {
    return process + " " + address + (byInterface ? BY_INTERFACE : "");
  }

  static boolean isByInterface(String value) {
    return value != null && value.endsWith(BY_INTERFACE);
  }

  static String header(String value) {
    return isByInterface(value)
        ? value.substring(0, value.length() - BY_INTERFACE.length())
        : value;
  }
}
