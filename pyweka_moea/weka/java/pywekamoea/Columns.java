package pywekamoea;

import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.TimeZone;
import java.util.regex.Pattern;
import weka.core.Attribute;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.ProtectedProperties;

/** What Python knows of a column and Weka does not: its unit or zone, its labels' order, and how it was spelt. */
public final class Columns {
  private static final String UNIT = "pywekamoea.unit";
  private static final String ORDERED = "pywekamoea.ordered";
  private static final String READING = "pywekamoea.reading";
  /** A date pattern with a zone letter outside its quoted text. */
  private static final Pattern ZONED = Pattern.compile("(?:[^'zZX]|'[^']*')*+[zZX]");

  private Columns() {}

  /** Keeps it in the attribute's metadata, which travels with it through folds. Call it before adding rows. */
  public static void describe(Instances header, int index, String unit, boolean ordered, String reading) {
    Properties properties = new Properties();
    properties.setProperty(UNIT, unit);
    properties.setProperty(ORDERED, String.valueOf(ordered));
    if (!reading.isEmpty()) {
      properties.setProperty(READING, reading);
    }
    ProtectedProperties metadata = new ProtectedProperties(properties);
    Attribute plain = header.attribute(index);
    Attribute described;
    if (plain.isNominal()) {
      List<String> labels = new ArrayList<>();
      for (int code = 0; code < plain.numValues(); code++) {
        labels.add(plain.value(code));
      }
      described = new Attribute(plain.name(), labels, metadata);
    } else if (plain.isDate()) {
      described = new Attribute(plain.name(), plain.getDateFormat(), metadata);
    } else {
      described = new Attribute(plain.name(), metadata);
    }
    header.replaceAttributeAt(described, index);
  }

  /** Weka forgets the zone that a file named, so the thresholds of such a date are shown in UTC. */
  public static String unit(Attribute attribute) {
    return property(attribute, UNIT, attribute.isDate() && namesZone(attribute) ? "UTC" : "");
  }

  public static boolean isOrdered(Attribute attribute) {
    return Boolean.parseBoolean(property(attribute, ORDERED, "false"));
  }

  /** JSON that only Python reads: the column's codes for a missing value, its decimal mark and the like. */
  public static String reading(Attribute attribute) {
    return property(attribute, READING, "{}");
  }

  /** A row's value. Weka reads a date with no zone in the machine's, and we read it in UTC, as it is written. */
  static double asWritten(Instance row, int index) {
    double value = row.value(index);
    if (row.dataset() == null || !row.attribute(index).isDate() || namesZone(row.attribute(index))) {
      return value;
    }
    return value + TimeZone.getDefault().getOffset((long) value);
  }

  private static boolean namesZone(Attribute date) {
    return ZONED.matcher(date.getDateFormat()).lookingAt();
  }

  private static String property(Attribute attribute, String key, String otherwise) {
    return attribute.getMetadata() == null ? otherwise : attribute.getMetadata().getProperty(key, otherwise);
  }
}
