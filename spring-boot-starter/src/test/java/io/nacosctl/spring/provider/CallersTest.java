package io.nacosctl.spring.provider;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class CallersTest {
  private static final String IP = "127.0.0.9";
  private static final String PROCESS = "3f9a0c11d2e4";
  private static final String HEADER = PROCESS + " 127.0.0.1:80";

  private final Callers callers = new Callers();

  private void assertCallingUntil(String caller, long end) {
    assertTrue(callers.calling(end - 1).contains(caller));
    assertFalse(callers.calling(end).contains(caller));
  }

  @Test
  void aHeaderCountsOnlyIfItNamesThisInstance() {
    assertTrue(Callers.isFor("127.0.0.1:80", HEADER));
    assertFalse(Callers.isFor("127.0.0.2:80", HEADER));
    assertFalse(Callers.isFor("27.0.0.1:80", HEADER));
    assertFalse(Callers.isFor("127.0.0.1:80", "not-a-number 127.0.0.1:80"));
    assertFalse(Callers.isFor("127.0.0.1:80", null));
  }

  @Test
  void nobodyIsCallingWhileOnline() {
    callers.called(IP, false, 0);
    assertTrue(callers.calling(1).isEmpty());
  }

  @Test
  void aSilentCallerIsCallingForTwiceItsLongestGapSinceTheSwitch() {
    callers.called(IP, false, 0);
    callers.called(IP, false, 20_000);
    callers.wentOffline(21_000);
    assertCallingUntil(IP, 24_000);
    callers.called(IP, false, 30_000);
    assertCallingUntil(IP, 34_000);
    callers.called(IP, false, 35_000);
    assertCallingUntil(IP, 45_000);
    callers.called(IP, false, 100_000);
    assertCallingUntil(IP, 160_000);
  }

  @Test
  void aSilentCallerIsCallingAfterALongCallToo() {
    callers.wentOffline(0);
    callers.called(IP, false, 0).answered(() -> 30_000);
    assertCallingUntil(IP, 34_000);
  }

  @Test
  void aReportingCallerIsExemptForASecond() {
    callers.wentOffline(0);
    callers.called(HEADER, true, 999).answered(() -> 5000);
    assertTrue(callers.calling(5000).isEmpty());
    callers.called(HEADER, true, 1500);
    assertCallingUntil(PROCESS, 5500);
  }

  @Test
  void callersAreForgottenAfterTenMinutesOrAGoodbye() {
    callers.called(IP, false, 0);
    callers.called(HEADER, true, 0);
    callers.goodbye(PROCESS);
    assertEquals("[" + IP + "]", callers.recent(600_000).toString());
    assertTrue(callers.recent(600_001).isEmpty());
  }

  @Test
  void quietTimeMovesWithAMarkAndNeverOverstates() {
    callers.called(HEADER, true, 0);
    assertEquals("{}", callers.quiet(30_000, false).toString());
    assertEquals(31, callers.quiet(31_900, true).get(PROCESS));
    assertEquals(31, callers.quiet(50_000, false).get(PROCESS));
    callers.called(HEADER, true, 51_000);
    assertEquals("{}", callers.quiet(52_000, false).toString());
  }

  @Test
  void whileOfflineQuietTimeMovesInStepsForAMinute() {
    callers.called(IP, false, 0);
    callers.wentOffline(0);
    assertEquals(10, callers.quiet(14_000, false).get(IP));
    assertEquals(60, callers.quiet(61_000, false).get(IP));
    assertEquals(60, callers.quiet(200_000, false).get(IP));
    assertEquals(200, callers.quiet(200_000, true).get(IP));
  }

  @Test
  void aStarStandsForCallersPastFiveHundred() {
    for (int i = 0; i < 600; i++) {
      callers.called("127.0." + i / 256 + "." + i % 256, false, 0);
    }
    assertEquals(501, callers.recent(0).size());
    assertEquals("*", callers.recent(0).first());
  }
}
