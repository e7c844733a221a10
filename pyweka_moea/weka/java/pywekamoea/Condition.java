package pywekamoea;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Map;
import weka.core.Instance;
import weka.core.Utils;

/**
 * One test on one attribute: low &lt;= x &lt; high, where NaN is no bound, or membership of a set of labels or codes.
 * An array that would be empty is null, as it is in files from before it existed.
 */
final class Condition implements Serializable {
  private static final long serialVersionUID = 1L;

  final int attribute;
  private final boolean ifMissing;
  private final double low;
  private final double high;
  /** The special codes that meet the test, in place of bounds. */
  private final double[] special;
  /** The special codes that the bounds do not take in. */
  private final double[] excluded;
  private final double[] missingCodes;
  /** The labels whose answer differs from a missing value's, so that an unknown label counts as missing. */
  private final String[] labels;
  /** Where most labels differ so: all that training had, and then {@code labels} are those that do not. */
  private final String[] known;
  /** False in models of release 0.1.1, whose date bounds are instants in the zone where they were trained. */
  private final boolean asWritten;

  /** Conditions share each attribute's known labels, so that a file holds them once. */
  Condition(DataInputStream in, Map<Integer, String[]> knownLabels) throws IOException {
    asWritten = true;
    attribute = in.readInt();
    ifMissing = in.readInt() != 0;
    low = in.readDouble();
    high = in.readDouble();
    special = readCodes(in);
    excluded = readCodes(in);
    missingCodes = readCodes(in);
    labels = readLabels(in);
    String[] all = readLabels(in);
    known = all == null ? null : knownLabels.computeIfAbsent(attribute, absent -> all);
  }

  private static double[] readCodes(DataInputStream in) throws IOException {
    double[] codes = Messages.readNumbers(in);
    return codes.length == 0 ? null : codes;
  }

  private static String[] readLabels(DataInputStream in) throws IOException {
    String[] texts = new String[in.readInt()];
    for (int index = 0; index < texts.length; index++) {
      texts[index] = Messages.readText(in).intern();
    }
    Arrays.sort(texts);
    return texts.length == 0 ? null : texts;
  }

  private static boolean has(String[] sorted, String label) {
    return sorted != null && Arrays.binarySearch(sorted, label) >= 0;
  }

  private static boolean has(double[] codes, double value) {
    for (int index = 0; codes != null && index < codes.length; index++) {
      if (codes[index] == value) {
        return true;
      }
    }
    return false;
  }

  boolean holds(Instance row) {
    double value = asWritten ? Columns.asWritten(row, attribute) : row.value(attribute);
    if (Utils.isMissingValue(value) || has(missingCodes, value)) {
      return ifMissing;
    }
    if (labels != null || known != null) {
      String label = row.stringValue(attribute);
      boolean differs = known == null ? has(labels, label) : has(known, label) && !has(labels, label);
      return differs != ifMissing;
    }
    if (special != null) {
      return has(special, value);
    }
    return !(value < low) && !(value >= high) && !has(excluded, value);
  }
}
