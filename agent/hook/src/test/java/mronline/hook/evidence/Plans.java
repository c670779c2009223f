package mronline.hook.evidence;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.zip.DeflaterOutputStream;

/** Hive's and Pig's jobs in small, with plans in their tools' encodings. The cluster's tests have the real ones. */
final class Plans {
  static final String HIVE = "org.apache.hadoop.hive.ql.";
  static final String HIVE_DESCRIPTION = HIVE + "plan.FileSinkDesc";
  static final String PIG_STORE = "org.apache.pig.backend.hadoop.executionengine.physicalLayer.relationalOperators.POStore";
  static final String PIG_STORER = "org/apache/pig/StoreFuncInterface";
  static final String OBJECT = "java.lang.Object";

  private Plans() {}

  /** Its plans are the files map.xml and reduce.xml in its folder. */
  static void makeHive(ExaminedJob job) throws IOException {
    for (String name : new String[] {"exec.mr.ExecMapper", "exec.ScriptOperator", "plan.FileSinkDesc", "udf.generic.GenericUDFReflect"}) {
      job.addStandIn("tool", HIVE + name, OBJECT);
    }
    job.mapper(HIVE + "exec.mr.ExecMapper").set("hive.exec.plan", "hdfs://name/plan");
    job.set("mapreduce.job.cache.files", "hdfs://name/plan/map.xml#map.xml,hdfs://name/plan/reduce.xml#reduce.xml");
  }

  /** Its maps store nothing, and its reducers through PigStorage. */
  static void makePig(ExaminedJob job) throws IOException {
    String mapper = "org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigGenericMapReduce$Map";
    for (String name : new String[] {mapper, PIG_STORE, PIG_STORE.replace("POStore", "POStream"), PIG_STORER}) {
      job.addStandIn("tool", name, OBJECT);
    }
    job.addStandIn("tool", "org.apache.pig.builtin.PigStorage", OBJECT, PIG_STORER);
    job.mapper(mapper).set("udf.import.list", pig("", "org.apache.pig.builtin.", "mronline.hook.evidence."));
    job.set("pig.map.stores", pig()).set("pig.reduce.stores", pig(PIG_STORE, "PigStorage"));
  }

  /** Each text as Kryo writes a class's name: 1, the number that it gives the class, and the string. */
  static byte[] kryo(int firstNumber, String... texts) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    int number = firstNumber;
    for (String text : texts) {
      byte[] bytes = text.getBytes(StandardCharsets.US_ASCII);
      out.write(1);
      out.write(number++);
      if (bytes.length < 64) {
        bytes[bytes.length - 1] |= (byte) 0x80;
      } else {
        out.write((bytes.length + 1) % 64 | 0xc0);
        out.write((bytes.length + 1) / 64);
      }
      out.write(bytes, 0, bytes.length);
      // What follows a string may well look like more of it.
      out.write('x');
    }
    return out.toByteArray();
  }

  static byte[] serialised(String... texts) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(new ArrayList<>(Arrays.asList(texts)));
    }
    return bytes.toByteArray();
  }

  static String pig(String... texts) throws IOException {
    return packed(serialised(texts));
  }

  static String packed(byte[] plan) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new DeflaterOutputStream(bytes)) {
      out.write(plan);
    }
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }
}
