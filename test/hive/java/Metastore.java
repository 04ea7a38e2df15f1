import java.io.InputStream;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.sql.DriverManager;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import javax.jdo.JDOHelper;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.TUGIBasedProcessor;
import org.apache.hadoop.hive.thrift.TUGIContainingTransport;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;
import org.datanucleus.api.jdo.JDOPersistenceManagerFactory;
import org.datanucleus.store.schema.SchemaAwareStoreManager;

/** A real Hive 2.3 metastore server, on a PostgreSQL database. */
final class Metastore {
  /** Gives the partition tables the types, indexes and key checks of an installed Hive 2.3. */
  private static final String LIKE_A_RELEASE = """
      CREATE TABLE IF NOT EXISTS "SEQUENCE_TABLE"
        ("SEQUENCE_NAME" varchar(255) PRIMARY KEY, "NEXT_VAL" bigint NOT NULL);
      DO $$ DECLARE statement text; BEGIN FOR statement IN
        SELECT format('ALTER TABLE %I ALTER %I TYPE %s', table_name, column_name, wider)
        FROM information_schema.columns, LATERAL (SELECT CASE
            WHEN data_type = 'integer' AND table_name <> 'COLUMNS_V2' THEN 'bigint'
            WHEN character_maximum_length = 255 THEN 'varchar(256)'
            WHEN character_maximum_length > 4000 THEN 'text'
            WHEN column_name = 'COMMENT' THEN 'varchar(4000)' END AS wider) w
        WHERE table_schema = current_schema AND wider IS NOT NULL AND table_name ~
          '^(TBLS|SDS|PARTITIONS|PARTITION_KEY.*|COLUMNS_V2|SKEWED_.*|.*_COLS|.*_PARAMS)$'
        UNION ALL
        SELECT format('DROP INDEX %I', indexname) FROM pg_indexes
        WHERE schemaname = current_schema AND indexdef !~ 'UNIQUE'
          AND (tablename ~ '^SKEWED_' OR indexdef ~ '[(]"CD_ID"[)]')
        UNION ALL
        SELECT format('ALTER TABLE %s ALTER CONSTRAINT %I DEFERRABLE', conrelid::regclass, conname)
        FROM pg_constraint WHERE contype = 'f' AND connamespace = current_schema::regnamespace
      LOOP EXECUTE statement; END LOOP; END $$;
      ALTER TABLE "COLUMNS_V2" ALTER "TYPE_NAME" DROP NOT NULL;
      ALTER TABLE "SKEWED_VALUES" ALTER "STRING_LIST_ID_EID" SET NOT NULL""";

  private final String url;
  private final HiveConf conf = clientConf();

  Metastore(String database) {
    url = "jdbc:postgresql://127.0.0.1:" + System.getenv("PGPORT") + "/" + database
        + "?ApplicationName=hive";
    conf.set("javax.jdo.option.ConnectionURL", url);
    conf.set("javax.jdo.option.ConnectionDriverName", "org.postgresql.Driver");
    conf.set("javax.jdo.option.ConnectionUserName", System.getenv("PGUSER"));
    conf.set("javax.jdo.option.ConnectionPassword", System.getenv("PGPASSWORD"));
    conf.set("datanucleus.connectionPoolingType", "HikariCP");
    // Hive 2.3's direct SQL for skewed tables fails on PostgreSQL, which aborts a drop.
    conf.set("hive.metastore.try.direct.sql.ddl", "false");
  }

  static HiveConf clientConf() {
    var conf = new HiveConf();
    NoFiles.SETTINGS.forEach(setting -> conf.set(setting, NoFiles.class.getName()));
    conf.set("hive.metastore.warehouse.dir", "hdfs://nn:8020/warehouse");
    conf.set("hive.warehouse.subdir.inherit.perms", "false");
    return conf;
  }

  /** The jars hold no DDL, so DataNucleus derives it from Hive's mapping. */
  void createTables() throws Exception {
    conf.set("hive.metastore.schema.verification", "false");
    conf.set("hive.metastore.schema.verification.record.version", "true");

    var properties = new Properties();
    for (var setting : conf) {
      if (setting.getKey().matches("(datanucleus|javax\\.jdo)\\..*")) {
        properties.put(setting.getKey(), setting.getValue());
      }
    }
    properties.put("datanucleus.schema.autoCreateAll", "true");
    var factory = (JDOPersistenceManagerFactory) JDOHelper.getPersistenceManagerFactory(properties);
    ((SchemaAwareStoreManager) factory.getNucleusContext().getStoreManager())
        .createSchemaForClasses(mappedClasses(), new Properties());
    factory.close();

    try (var connection =
            DriverManager.getConnection(url, System.getenv("PGUSER"), System.getenv("PGPASSWORD"));
        var statement = connection.createStatement()) {
      statement.execute(LIKE_A_RELEASE);
    }
  }

  private static Set<String> mappedClasses() throws Exception {
    Set<String> classes = new TreeSet<>();
    try (InputStream in = HiveMetaStore.class.getResourceAsStream("/package.jdo")) {
      Pattern.compile("<class name=\"(\\w+)\"")
          .matcher(new String(in.readAllBytes(), StandardCharsets.UTF_8)).results()
          .forEach(match -> classes.add("org.apache.hadoop.hive.metastore.model." + match.group(1)));
    }
    return classes;
  }

  /** Serves Thrift in the background, on a free loopback port, and returns that port. */
  int start() throws Exception {
    // Not Hive's retrying handler, which would hide a failure that we caused.
    var handler = new HiveMetaStore.HMSHandler("metastore", conf);
    var socket = new TServerSocket(new InetSocketAddress("127.0.0.1", 0));
    var server = new TThreadPoolServer(new TThreadPoolServer.Args(socket)
        .processor(new TUGIBasedProcessor<>(handler))
        .transportFactory(new TUGIContainingTransport.Factory()));
    var thread = new Thread(server::serve);
    thread.setDaemon(true);
    thread.start();
    return socket.getServerSocket().getLocalPort();
  }
}
