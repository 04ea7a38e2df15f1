import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.PartitionSpec;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.hadoop.hive.metastore.partition.spec.PartitionSpecProxy;
import org.apache.hadoop.hive.ql.Driver;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.thrift.TConfiguration;
import org.apache.thrift.TDeserializer;
import org.apache.thrift.TException;
import org.apache.thrift.TSerializer;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.protocol.TCompactProtocol;
import org.apache.thrift.protocol.TProtocolFactory;
import org.apache.thrift.transport.TSocket;

/**
 * HiveProgram DATABASE [create]: starts a metastore on that database, greets with its address, and
 * answers as its client. With "create" it first makes Hive's tables.
 */
public final class HiveProgram {
  private final String address;
  private final ThriftHiveMetastore.Iface client;
  private Driver driver;
  private Object timedResult;

  private HiveProgram(int port) throws TException {
    var unlimited = TConfiguration.custom().setMaxMessageSize(Integer.MAX_VALUE).build();
    var socket = new TSocket(unlimited, "127.0.0.1", port);
    socket.open();
    address = "thrift://127.0.0.1:" + port;
    client = new ThriftHiveMetastore.Client(new TBinaryProtocol(socket));
  }

  public static void main(String[] arguments) throws Exception {
    Requests.prepare();
    var metastore = new Metastore(arguments[0]);
    if (arguments.length > 1) metastore.createTables();
    var program = new HiveProgram(metastore.start());
    Requests.serve(program.address, program::answer);
  }

  private Object answer(String operation, JsonObject request) throws Exception {
    return switch (operation) {
      case "call" -> new Call(request).on(client);
      case "time" -> time(new Call(request));
      case "timed_result" -> timedResult;
      case "timed_specs" -> summarize((List<?>) timedResult);
      case "expand" -> expand(decode(request));
      case "encode" -> HexFormat.of().formatHex(new TSerializer(protocol(request))
          .serialize(ThriftJson.GSON.fromJson(request.get("spec"), PartitionSpec.class)));
      case "sql" -> run(request.get("statement").getAsString());
      default -> throw new IllegalArgumentException(operation);
    };
  }

  /** A method of the metastore's Thrift interface, with its arguments. */
  private static final class Call {
    private final Method method;
    private final Object[] arguments;

    Call(JsonObject request) {
      String name = request.get("method").getAsString();
      JsonArray json = request.getAsJsonArray("arguments");
      method = Arrays.stream(ThriftHiveMetastore.Iface.class.getMethods())
          .filter(candidate -> candidate.getName().equals(name)).findAny().orElseThrow();
      arguments = new Object[json.size()];
      Arrays.setAll(arguments,
          i -> ThriftJson.GSON.fromJson(json.get(i), method.getGenericParameterTypes()[i]));
    }

    Object on(ThriftHiveMetastore.Iface client) throws Exception {
      try {
        return method.invoke(client, arguments);
      } catch (InvocationTargetException e) {
        throw e.getCause() instanceof Exception cause ? cause : e;
      }
    }
  }

  /** Returns the seconds that the call takes, and keeps its result for a later request. */
  private double time(Call call) throws Exception {
    timedResult = null;
    long start = System.nanoTime();
    timedResult = call.on(client);
    return (System.nanoTime() - start) / 1e9;
  }

  /** The specs' size in the binary protocol, and their partitions without the bulky columns. */
  private static Object summarize(List<?> specs) throws TException {
    List<Object> rows = new ArrayList<>();
    long bytes = 0;
    for (Object item : specs) {
      var spec = (PartitionSpec) item;
      bytes += new TSerializer().serialize(spec).length;
      for (Partition p : expand(spec)) {
        rows.add(List.of(p.getValues(), p.getSd().getLocation(),
            p.getSd().getSerdeInfo().getSerializationLib(), p.getParameters()));
      }
    }
    return Map.of("bytes", bytes, "rows", rows);
  }

  private static TProtocolFactory protocol(JsonObject request) {
    boolean compact = request.get("protocol").getAsString().equals("compact");
    return compact ? new TCompactProtocol.Factory() : new TBinaryProtocol.Factory();
  }

  private static PartitionSpec decode(JsonObject request) throws TException {
    var spec = new PartitionSpec();
    new TDeserializer(protocol(request))
        .deserialize(spec, HexFormat.of().parseHex(request.get("hex").getAsString()));
    return spec;
  }

  private static List<Partition> expand(PartitionSpec spec) throws TException {
    List<Partition> partitions = new ArrayList<>();
    PartitionSpecProxy.Factory.get(spec).getPartitionIterator().forEachRemaining(partitions::add);
    return partitions;
  }

  /** Runs HiveQL in Hive's own compiler and executor, and returns the lines that it prints. */
  private List<String> run(String statement) throws Exception {
    if (driver == null) driver = startDriver();
    // SET belongs to Hive's shells, not to its language.
    if (statement.startsWith("SET ")) {
      String[] setting = statement.substring("SET ".length()).split("=", 2);
      SessionState.get().getConf().set(setting[0], setting[1]);
      return List.of();
    }
    var response = driver.run(statement);
    if (response.getResponseCode() != 0) {
      throw new IllegalArgumentException(response.getErrorMessage(), response.getException());
    }
    List<String> lines = new ArrayList<>();
    driver.setMaxRows(Integer.MAX_VALUE);
    driver.getResults(lines);
    return lines;
  }

  private Driver startDriver() {
    var conf = Metastore.clientConf();
    String scratch = System.getProperty("java.io.tmpdir");
    conf.set("hive.metastore.uris", address);
    conf.set("hive.exec.scratchdir", scratch + "/scratch");
    conf.set("hadoop.tmp.dir", scratch + "/hadoop");
    conf.set("mapreduce.jobtracker.staging.root.dir", scratch + "/staging");
    conf.set("hive.exec.counters.pull.interval", "50");
    // The jars lack the cost-based optimizer.
    conf.set("hive.cbo.enable", "false");
    SessionState.start(conf);
    return new Driver(conf);
  }
}
