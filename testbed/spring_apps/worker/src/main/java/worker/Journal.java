package worker;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.concurrent.locks.LockSupport;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** Appends "event kind id version milliseconds" to a file that all the workers share. */
@Component
public class Journal {
  @Value("${worker.folder}")
  private Path folder;

  @Value("${worker.version}")
  private String version;

  /** One message or run. It lasts for as long as a file asks it to. */
  public void handle(String kind, Object id) {
    write("start", kind, id);
    LockSupport.parkNanos(20_000_000);
    Path slow = folder.resolve("slow-" + kind);
    if (Files.exists(slow)) {
      write("slow", kind, id);
    }
    while (Files.exists(slow) && !Thread.currentThread().isInterrupted()) {
      LockSupport.parkNanos(100_000_000);
    }
    write(Thread.currentThread().isInterrupted() ? "interrupted" : "end", kind, id);
  }

  void run(String kind) {
    handle(kind, Instant.now().getEpochSecond());
  }

  public void write(String event, String kind, Object id) {
    String line =
        "%s %s %s %s %d\n".formatted(event, kind, id, version, System.currentTimeMillis());
    try (var file = new FileOutputStream(folder.resolve("journal").toFile(), true)) {
      file.write(line.getBytes(StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
