package pywekamoea;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import weka.core.Instance;

/** One test on one attribute: low &lt;= x &lt; high, where NaN is no bound, or membership of a set of labels. */
final class Condition implements Serializable {
  private static final long serialVersionUID = 1L;

  private final int attribute;
  private final boolean ifMissing;
  private final double low;
  private final double high;
  /** The labels whose answer differs from a missing value's, so that an unknown label counts as missing. */
  private final String[] labels;
  /** False in models of release 0.1.1, whose date bounds are instants in the zone where they were trained. */
  private final boolean asWritten;

  Condition(DataInputStream in) throws IOException {
    asWritten = true;
    attribute = in.readInt();
    ifMissing = in.readInt() != 0;
    low = in.readDouble();
    high = in.readDouble();
    int count = in.readInt();
    labels = count == 0 ? null : new String[count];
    for (int index = 0; index < count; index++) {
      labels[index] = Messages.readText(in).intern();
    }
    if (labels != null) {
      Arrays.sort(labels);
    }
  }

  boolean holds(Instance row) {
    if (row.isMissing(attribute)) {
      return ifMissing;
    }
    if (labels != null) {
      return (Arrays.binarySearch(labels, row.stringValue(attribute)) >= 0) != ifMissing;
    }
    double value = asWritten ? Columns.asWritten(row, attribute) : row.value(attribute);
    return !(value < low) && !(value >= high);
  }
}
