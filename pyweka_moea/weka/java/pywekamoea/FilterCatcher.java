package pywekamoea;

import weka.classifiers.RandomizableClassifier;
import weka.core.DenseInstance;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.WeightedInstancesHandler;

/** Stands in a FilteredClassifier for a learner that is not in Java, and keeps the rows that it is given. */
public final class FilterCatcher extends RandomizableClassifier implements WeightedInstancesHandler {
  private static final long serialVersionUID = 1L;

  /** The training rows, then the test rows. */
  public Instances rows;

  @Override
  public void buildClassifier(Instances data) {
    rows = data.stringFreeStructure();
    data.forEach(this::keep);
  }

  @Override
  public double[] distributionForInstance(Instance row) {
    keep(row);
    return new double[rows.numClasses()];
  }

  /** A text is a position in its own header, which a filter may change from row to row. */
  private void keep(Instance row) {
    double[] cells = row.toDoubleArray();
    for (int column = 0; column < cells.length; column++) {
      if (rows.attribute(column).isString() && !row.isMissing(column)) {
        cells[column] = rows.attribute(column).addStringValue(row.stringValue(column));
      }
    }
    rows.add(new DenseInstance(row.weight(), cells));
  }
}
