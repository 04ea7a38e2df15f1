import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.appender.ConsoleAppender;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.logging.log4j.core.config.builder.api.ConfigurationBuilderFactory;

/**
 * How every program here talks to engines.py: a JSON request on each line of standard input, and
 * for each a line with its "result" or "error" on standard output.
 */
final class Requests {
  interface Handler {
    Object answer(String operation, JsonObject request) throws Exception;
  }

  private Requests() {}

  /** Keeps logs out of the answers, and ties this process's life to its parent's. */
  static void prepare() {
    System.setOut(System.err);
    var log = ConfigurationBuilderFactory.newConfigurationBuilder();
    log.add(log.newAppender("err", "Console")
        .addAttribute("target", ConsoleAppender.Target.SYSTEM_ERR)
        .add(log.newLayout("PatternLayout").addAttribute("pattern", "%d %p %c{1}: %m%n")));
    log.add(log.newLogger("org.apache.hadoop.hive.metastore", Level.WARN));
    log.add(log.newRootLogger(Level.ERROR).add(log.newAppenderRef("err")));
    Configurator.reconfigure(log.build());

    ProcessHandle.current().parent().orElseThrow().onExit()
        .thenRun(() -> Runtime.getRuntime().halt(1));
  }

  /** Sends the greeting as a first result, then answers until the input ends. */
  static void serve(Object greeting, Handler handler) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var out = new PrintStream(new FileOutputStream(FileDescriptor.out), true, StandardCharsets.UTF_8);

    out.println(reply("result", greeting));
    for (String line; (line = in.readLine()) != null; ) {
      JsonObject request = JsonParser.parseString(line).getAsJsonObject();
      try {
        out.println(reply("result", handler.answer(request.get("operation").getAsString(), request)));
      } catch (Exception | OutOfMemoryError e) {
        e.printStackTrace();
        out.println(reply("error", e.toString()));
      }
    }
    System.exit(0);
  }

  private static String reply(String key, Object value) {
    return "{\"" + key + "\":" + ThriftJson.GSON.toJson(value) + "}";
  }
}
