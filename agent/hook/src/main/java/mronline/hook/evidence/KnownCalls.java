package mronline.hook.evidence;

import static mronline.hook.evidence.Sign.CALLS_BY_NAME;
import static mronline.hook.evidence.Sign.CHANGES_FILES;
import static mronline.hook.evidence.Sign.CONNECTS;
import static mronline.hook.evidence.Sign.HIVE_TRANSFORM;
import static mronline.hook.evidence.Sign.LOADS_CODE;
import static mronline.hook.evidence.Sign.MULTIPLE_OUTPUTS;
import static mronline.hook.evidence.Sign.NATIVE_CODE;
import static mronline.hook.evidence.Sign.PIG_STREAM;
import static mronline.hook.evidence.Sign.PIPES;
import static mronline.hook.evidence.Sign.READS_HEAP_SIZE;
import static mronline.hook.evidence.Sign.SCRIPT_ENGINE;
import static mronline.hook.evidence.Sign.STARTS_PROGRAM;
import static mronline.hook.evidence.Sign.STREAMING;
import static mronline.hook.evidence.Sign.SUBMITS_JOB;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The calls that are signs in themselves, whatever their code. */
final class KnownCalls {
  private static final String HADOOP = "org/apache/hadoop/";
  private static final String ANY = "";
  private static final String NEW = "<init>";
  private static final String[] NEW_ON_FILE = {"<init>(Ljava/io/File;", "<init>(Ljava/lang/String;"};

  /** The starts of the selectors that are each sign, by the class that has them. They hold for its descendants too. */
  private static final Map<String, Map<Sign, List<String>>> RULES = new HashMap<>();
  /** Packages in which every call is a sign. */
  private static final Map<String, Sign> PACKAGES = new HashMap<>();

  static {
    addLocalFiles();
    addHadoopFiles();
    addFormatLibraries();
    addPrograms();
    addConnections();
    addUnreadableCode();
    addTools();
    add(READS_HEAP_SIZE, "java/lang/Runtime", "maxMemory(");
    add(READS_HEAP_SIZE, "java/lang/management/MemoryMXBean java/lang/management/MemoryPoolMXBean java/lang/management/MemoryUsage", ANY);
  }

  private KnownCalls() {}

  static Set<Sign> signsOf(Call call, JobClasses classes) {
    Set<Sign> signs = EnumSet.noneOf(Sign.class);
    Sign ofPackage = signOfPackage(call.owner);
    if (ofPackage != null) {
      signs.add(ofPackage);
    }
    // The rules name each class of java.* that they mean, which saves reading the most used classes of all.
    for (String type : call.owner.startsWith("java/") ? Collections.singleton(call.owner) : classes.ancestryOf(call.owner)) {
      RULES.getOrDefault(type, Collections.emptyMap()).forEach((sign, selectorStarts) -> {
        if (selectorStarts.stream().anyMatch(call.selector::startsWith)) {
          signs.add(sign);
        }
      });
    }
    return signs;
  }

  /** The sign that any use of this class is, or null. */
  static Sign signOfPackage(String name) {
    for (int end = name.indexOf('/'); end >= 0; end = name.indexOf('/', end + 1)) {
      Sign sign = PACKAGES.get(name.substring(0, end));
      if (sign != null) {
        return sign;
      }
    }
    return null;
  }

  private static void addLocalFiles() {
    add(CHANGES_FILES, "java/io/FileOutputStream java/io/FileWriter java/io/RandomAccessFile", NEW_ON_FILE);
    add(CHANGES_FILES, "java/io/PrintStream java/io/PrintWriter java/util/Formatter javax/xml/transform/stream/StreamResult", NEW_ON_FILE);
    add(CHANGES_FILES, "java/io/File", "create", "delete", "mkdir", "renameTo");
    add(CHANGES_FILES, "java/nio/file/Files java/nio/file/spi/FileSystemProvider", "create", "delete", "move", "write");
    add(CHANGES_FILES, "java/nio/file/Files java/nio/file/spi/FileSystemProvider", "copy", "newOutputStream", "newBufferedWriter");
    add(CHANGES_FILES, "java/nio/file/Files java/nio/file/spi/FileSystemProvider", "newByteChannel", "newFileChannel");
    add(CHANGES_FILES, "java/nio/channels/FileChannel java/nio/channels/AsynchronousFileChannel", "open(");
    add(CHANGES_FILES, "javax/imageio/ImageIO", "write(Ljava/awt/image/RenderedImage;Ljava/lang/String;Ljava/io/File;");
  }

  private static void addHadoopFiles() {
    String fileSystems = hadoop("fs/FileSystem fs/FileContext fs/FileContext$Util fs/AbstractFileSystem hdfs/DFSClient");
    add(CHANGES_FILES, fileSystems, "create", "append", "rename", "delete", "mkdir", "truncate", "concat", "copy", "move", "completeLocal");
    add(CHANGES_FILES, hadoop("fs/FileUtil"), "copy", "create", "fullyDelete", "rename", "replaceFile", "symLink", "unTar", "unZip", "write");
    add(CHANGES_FILES, hadoop("fs/FsShell fs/Trash fs/LocalDirAllocator io/SequenceFile$Sorter"), ANY);
    add(CHANGES_FILES, hadoop("io/SequenceFile io/MapFile"), "createWriter", "rename", "delete", "fix");
    add(CHANGES_FILES, hadoop("io/SequenceFile$Writer io/MapFile$Writer io/MapFile$Merger"), NEW);
    // A task that opens a format by itself chooses where that writes.
    add(CHANGES_FILES, hadoop("mapreduce/OutputFormat mapred/OutputFormat"), "getRecordWriter");
    add(MULTIPLE_OUTPUTS, hadoop("mapreduce/lib/output/MultipleOutputs mapred/lib/MultipleOutputs mapred/lib/MultipleOutputFormat"), NEW);
  }

  private static void addFormatLibraries() {
    add(MULTIPLE_OUTPUTS, "org/apache/avro/mapreduce/AvroMultipleOutputs org/apache/avro/mapred/AvroMultipleOutputs", NEW);
    add(CHANGES_FILES, "org/apache/avro/file/DataFileWriter", "create(Lorg/apache/avro/Schema;Ljava/io/File;", "appendTo(Ljava/io/File;");
    add(CHANGES_FILES, "org/apache/avro/hadoop/io/AvroSequenceFile org/apache/avro/hadoop/file/SortedKeyValueFile$Writer", "createWriter", NEW);
    // Parquet's releases before 1.7 lack "org/apache/".
    for (String parquet : new String[] {"org/apache/parquet/hadoop/", "parquet/hadoop/"}) {
      for (Sign sign : EnumSet.of(CHANGES_FILES, READS_HEAP_SIZE)) {
        add(sign, within(parquet, "ParquetWriter ParquetFileWriter"), NEW);
        add(sign, within(parquet, "ParquetWriter$Builder"), "build(");
      }
      add(READS_HEAP_SIZE, within(parquet, "ParquetOutputFormat mapred/DeprecatedParquetOutputFormat"), NEW);
    }
    for (Sign sign : EnumSet.of(CHANGES_FILES, READS_HEAP_SIZE)) {
      add(sign, "org/apache/orc/OrcFile " + hadoop("hive/ql/io/orc/OrcFile"), "createWriter", "mergeFiles");
    }
    add(READS_HEAP_SIZE, within("org/apache/orc/", "mapreduce/OrcOutputFormat mapred/OrcOutputFormat"), NEW);
    add(READS_HEAP_SIZE, hadoop("hive/ql/io/orc/OrcOutputFormat hive/ql/io/orc/OrcNewOutputFormat"), NEW);
  }

  private static void addPrograms() {
    add(STARTS_PROGRAM, "java/lang/ProcessBuilder", "start");
    add(STARTS_PROGRAM, "java/lang/Runtime", "exec(");
    add(STARTS_PROGRAM, hadoop("util/Shell"), NEW, "execCommand");
    add(STREAMING, hadoop("streaming/PipeMapRed"), NEW);
    add(PIPES, hadoop("mapred/pipes/PipesMapRunner mapred/pipes/PipesReducer"), NEW);
    add(SUBMITS_JOB, hadoop("mapreduce/Job mapred/JobClient yarn/client/api/YarnClient"), "submit", "waitForCompletion", "runJob");
    add(SUBMITS_JOB, hadoop("mapreduce/lib/jobcontrol/JobControl util/RunJar util/ProgramDriver"), NEW, "main(");
    add(SUBMITS_JOB, hadoop("util/ToolRunner"), "run(");
  }

  private static void addConnections() {
    add(CONNECTS, within("java/net/", "Socket ServerSocket DatagramSocket MulticastSocket"), NEW);
    add(CONNECTS, "java/net/URL", "openConnection", "openStream", "getContent");
    add(CONNECTS, "javax/net/SocketFactory", "createSocket");
    add(CONNECTS, within("java/nio/channels/", "SocketChannel AsynchronousSocketChannel DatagramChannel ServerSocketChannel"), "open(");
    add(CONNECTS, "java/nio/channels/spi/SelectorProvider", "openSocketChannel", "openDatagramChannel");
    add(CONNECTS, "java/sql/DriverManager java/sql/Driver javax/sql/DataSource", "getConnection", "connect(");
    add(CONNECTS, within("java/sql/", "Statement PreparedStatement CallableStatement"), "execute");
    add(CONNECTS, "javax/naming/InitialContext java/rmi/Naming java/rmi/registry/LocateRegistry", ANY);
    add(CONNECTS, hadoop("net/NetUtils ipc/RPC"), "connect(", "getProxy", "getProtocolProxy", "waitForP");
    add(CONNECTS, hadoop("mapreduce/lib/db/DBInputFormat mapreduce/lib/db/DBOutputFormat"), NEW);
    add(CONNECTS, hadoop("mapreduce/lib/db/DBConfiguration"), "getConnection");
    String hbase = HADOOP + "hbase/";
    add(CONNECTS, within(hbase + "client/", "ConnectionFactory HConnectionManager Connection Admin Table HTable BufferedMutator"), ANY);
    add(CONNECTS, within(hbase, "mapreduce/TableInputFormatBase mapreduce/TableOutputFormat mapred/TableInputFormatBase"), NEW);
    // Clients that reach their sockets through reflection, or through more code than is read.
    addPackages(CONNECTS, "java/net/http org/apache/http/impl/client org/apache/hc/client5 org/apache/commons/httpclient okhttp3");
    addPackages(CONNECTS, "javax/ws/rs/client javax/jms javax/persistence jakarta/ws/rs/client jakarta/jms jakarta/persistence");
    addPackages(CONNECTS, "org/apache/avro/ipc org/apache/kafka/clients org/apache/zookeeper org/apache/accumulo/core/client");
    addPackages(CONNECTS, "com/amazonaws/services software/amazon/awssdk/services com/mongodb com/datastax org/elasticsearch");
  }

  private static void addUnreadableCode() {
    add(NATIVE_CODE, "java/lang/System java/lang/Runtime", "load(", "loadLibrary(");
    add(NATIVE_CODE, "java/lang/foreign/Linker", ANY);
    addPackages(NATIVE_CODE, "com/sun/jna jnr");
    addPackages(SCRIPT_ENGINE, "javax/script groovy org/codehaus/groovy clojure org/python/core org/python/util org/jruby bsh");
    addPackages(SCRIPT_ENGINE, "org/mozilla/javascript org/graalvm/polyglot jdk/nashorn org/openjdk/nashorn");
    add(LOADS_CODE, "java/net/URLClassLoader", NEW, "newInstance");
    add(LOADS_CODE, "java/lang/ClassLoader java/lang/invoke/MethodHandles$Lookup", "defineClass", "defineHiddenClass");
    add(LOADS_CODE, "java/util/ServiceLoader", "load");
    // Frameworks such as Cascading and Crunch bring the user's functions to the task in this way.
    add(LOADS_CODE, "java/io/ObjectInputStream", "readObject", "readUnshared");
  }

  /** A plan names a class and never a method, so each of these is a sign once it is made. */
  private static void addTools() {
    String hive = HADOOP + "hive/";
    add(HIVE_TRANSFORM, hive + "ql/exec/ScriptOperator", NEW);
    add(CALLS_BY_NAME, within(hive + "ql/udf/generic/", "AbstractGenericUDFReflect GenericUDFReflect GenericUDFReflect2"), NEW);
    add(SUBMITS_JOB, within(hive, "ql/udf/generic/GenericUDTFGetSplits ql/Driver"), NEW);
    add(CONNECTS, within(hive, "metastore/HiveMetaStoreClient ql/metadata/Hive"), ANY);
    String pig = "org/apache/pig/";
    add(PIG_STREAM, pig + "backend/hadoop/executionengine/physicalLayer/relationalOperators/POStream", NEW);
    add(STARTS_PROGRAM, pig + "impl/builtin/StreamingUDF", NEW);
    addPackages(SCRIPT_ENGINE, within(pig + "scripting/", "groovy jruby js jython"));
    add(CALLS_BY_NAME, within(pig + "builtin/", "GenericInvoker InvokerGenerator HiveUDFBase"), NEW);
    addPackages(CONNECTS, within(pig + "backend/hadoop/", "hbase accumulo"));
    add(SUBMITS_JOB, pig + "PigServer " + pig + "PigRunner", ANY);
  }

  /** `types` are parted by spaces. */
  private static void add(Sign sign, String types, String... selectorStarts) {
    for (String type : types.split(" ")) {
      Map<Sign, List<String>> rules = RULES.computeIfAbsent(type, unused -> new HashMap<>());
      Collections.addAll(rules.computeIfAbsent(sign, unused -> new ArrayList<>()), selectorStarts);
    }
  }

  private static void addPackages(Sign sign, String packages) {
    for (String name : packages.split(" ")) {
      PACKAGES.put(name, sign);
    }
  }

  private static String within(String prefix, String names) {
    return prefix + names.replace(" ", " " + prefix);
  }

  private static String hadoop(String names) {
    return within(HADOOP, names);
  }
}
