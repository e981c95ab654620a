import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Stands in for SparkPi, whose jar is in neither PyPI's pyspark nor Maven Central. */
public class Pi {
  private static final int DARTS = 100_000;

  public static void main(String[] args) {
    int slices = Integer.parseInt(args[0]);
    try (var spark = new JavaSparkContext(new SparkConf())) {
      var seeds = IntStream.range(0, slices).boxed().toList();
      long hits = spark.parallelize(seeds, slices).map(Pi::hits).reduce(Long::sum);
      System.out.println("Pi is roughly " + 4.0 * hits / DARTS / slices);
    }
  }

  private static long hits(int seed) {
    var random = new SplittableRandom(seed);
    return IntStream.range(0, DARTS).filter(dart -> Math.hypot(random.nextDouble(), random.nextDouble()) < 1).count();
  }
}
