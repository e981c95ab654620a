import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * Runs one shuffle for each folder 0, 1, 2... that appears under its argument, until a file `stop` does. In a round's
 * folder, each reducer describes its executor in `executors/`, then waits for the file `gate`. Reducers fail in the
 * container that the file `bad` names. The sums go to `answer`.
 */
public class Steered {
  private static final int PARTITIONS = 6;

  public static void main(String[] args) throws Exception {
    try (var spark = new JavaSparkContext(new SparkConf())) {
      for (int round = 0; ; round++) {
        Path folder = Path.of(args[0], String.valueOf(round));
        while (!Files.exists(folder)) {
          if (Files.exists(Path.of(args[0], "stop"))) return;
          Thread.sleep(50);
        }
        publish(folder, "answer", sumByLastDigit(spark, folder.toString()));
      }
    }
  }

  private static String sumByLastDigit(JavaSparkContext spark, String folder) {
    var sums = spark.parallelize(IntStream.range(0, 10_000).boxed().toList(), PARTITIONS)
        .mapToPair(number -> new Tuple2<>(number % 10, number))
        .reduceByKey(Integer::sum, PARTITIONS)
        .mapPartitionsToPair(pairs -> {
          waitAtGate(Path.of(folder));
          return pairs;
        });
    return new TreeMap<>(sums.collectAsMap()).values().toString();
  }

  private static void waitAtGate(Path folder) throws Exception {
    String container = System.getenv("CONTAINER_ID");
    var scratch = SparkEnv.get().blockManager().diskBlockManager().localDirs();
    publish(folder, "executors/" + container, ProcessHandle.current().pid() + "\n" + Arrays.toString(scratch));
    while (!Files.exists(folder.resolve("gate"))) Thread.sleep(50);
    Path bad = folder.resolve("bad");
    if (Files.exists(bad) && Files.readString(bad).equals(container)) {
      throw new IllegalStateException("This executor is bad");
    }
  }

  /** A reader never sees half of the file. */
  private static void publish(Path folder, String name, String text) throws Exception {
    Path draft = Files.writeString(Files.createTempFile(folder, "draft", ""), text);
    Files.move(draft, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
  }
}
