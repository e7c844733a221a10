package pywekamoea;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.util.Arrays;
import weka.core.DenseInstance;
import weka.core.Instances;

/** Bulk operations that would be slow call by call from Python. */
public final class Tables {
  private Tables() {}

  public static void addRows(Instances data, double[] cells, double[] weights) {
    int width = data.numAttributes();
    for (int row = 0; row < weights.length; row++) {
      data.add(new DenseInstance(weights[row], Arrays.copyOfRange(cells, row * width, (row + 1) * width)));
    }
  }

  public static Instances take(Instances data, int[] rows) {
    Instances taken = new Instances(data, rows.length);
    for (int row : rows) {
      taken.add(data.get(row));
    }
    return taken;
  }

  /** As the Experimenter measures it. */
  public static int serializedSize(Object model) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(model);
    }
    return bytes.size();
  }
}
