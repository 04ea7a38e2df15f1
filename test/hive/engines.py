"""Real Hive and Spark, each a Java process that answers requests (see java/Requests.java)."""
import json
import os
import select
import subprocess

import harness

ALL = -1

# Hive and Spark reach into these parts of the JDK.
OPENED = ["java.lang", "java.lang.invoke", "java.lang.reflect", "java.io", "java.net", "java.nio",
          "java.util", "java.util.concurrent", "java.util.concurrent.atomic", "java.util.regex",
          "sun.nio.ch", "sun.nio.cs", "sun.security.action", "sun.util.calendar"]

# For tests, which care how soon a JVM starts and not how fast it becomes.
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx2g")


class Refused(Exception):
    """The engine answered with an exception."""


class Program:
    """A Java process whose files all stay in a directory of the sandbox."""

    def __init__(self, *arguments, options=QUICK_START, port=None):
        directory = harness.SANDBOX / harness.unique("java")
        directory.mkdir()
        self.log = directory / "log"
        with open(self.log, "wb") as log:
            self.process = subprocess.Popen(
                [os.environ["JAVA"], *options, "-XX:-UsePerfData", "-Duser.timezone=UTC",
                 f"-Djava.io.tmpdir={directory}", f"-Duser.home={directory}",
                 *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED),
                 *arguments],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, cwd=directory,
                env={**os.environ, "LC_ALL": "C.UTF-8", "SPARK_LOCAL_IP": "127.0.0.1",
                     "PGPORT": str(port or os.environ["PGPORT"])})
        self.greeting = self.receive()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.process.kill()
        self.process.communicate()

    def receive(self, timeout=600):
        if not select.select([self.process.stdout], [], [], timeout)[0]:
            self.stop()
            raise TimeoutError(f"Java gave no answer in {timeout} s")
        line = self.process.stdout.readline()
        if not line:
            raise RuntimeError("Java stopped:\n" + self.log.read_text(errors="replace")[-3000:])
        reply = json.loads(line)
        if "error" in reply:
            raise Refused(reply["error"])
        return reply["result"]

    def request(self, operation, timeout=600, **fields):
        self.process.stdin.write(json.dumps({"operation": operation, **fields}).encode() + b"\n")
        self.process.stdin.flush()
        return self.receive(timeout)


class Hive(Program):
    """A metastore server on a session's database, with a Thrift client and a HiveQL session."""

    def __init__(self, db, create=True, options=QUICK_START):
        super().__init__("HiveProgram", db.dbname, *["create"] * create,
                         options=options, port=db.port)
        self.address = self.greeting

    def call(self, method, *arguments):
        """Calls a method of the metastore's Thrift interface; structs are dicts."""
        return self.request("call", method=method, arguments=arguments)

    def time(self, method, *arguments):
        """The seconds that such a call takes in the client."""
        return self.request("time", method=method, arguments=arguments)

    def expand(self, data, protocol):
        """The partitions that Hive's iterator finds in a serialized PartitionSpec."""
        return self.request("expand", hex=data.hex(), protocol=protocol)

    def encode(self, spec, protocol):
        return bytes.fromhex(self.request("encode", spec=spec, protocol=protocol))

    def sql(self, statement):
        return self.request("sql", statement=statement)


class Spark(Program):
    def __init__(self, hive):
        super().__init__("SparkProgram", hive.address)

    def sql(self, statement):
        return self.request("sql", statement=statement)
