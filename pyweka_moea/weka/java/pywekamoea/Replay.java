package pywekamoea;

import java.util.Arrays;
import weka.classifiers.AbstractClassifier;
import weka.classifiers.Classifier;
import weka.classifiers.Evaluation;
import weka.core.BatchPredictor;
import weka.core.DenseInstance;
import weka.core.Instance;
import weka.core.Instances;
import weka.experiment.ClassifierSplitEvaluator;
import weka.experiment.RegressionSplitEvaluator;
import weka.experiment.SplitEvaluator;

/** Gives back, row by row, predictions that were recorded earlier, so that Weka can score any learner. */
public final class Replay extends AbstractClassifier {
  private static final long serialVersionUID = 1L;

  private final double[][] distributions;
  private int next;

  public Replay(double[][] distributions) {
    this.distributions = distributions;
  }

  @Override
  public void buildClassifier(Instances data) {}

  @Override
  public double[] distributionForInstance(Instance row) {
    return distributions[next++];
  }

  /** The Experimenter's evaluator of these predictions. */
  public SplitEvaluator evaluator(Instances data) {
    if (data.classAttribute().isNominal()) {
      ClassifierSplitEvaluator evaluator = new ClassifierSplitEvaluator();
      evaluator.setClassifier(this);
      return evaluator;
    }
    return new RegressionSplitEvaluator() {
      private static final long serialVersionUID = 1L;

      {
        m_Template = Replay.this; // its own setter prints a line each time
      }
    };
  }

  /** Each row's probabilities, one row after another. As in Evaluation, the classifier cannot see the class. */
  public static double[] record(Classifier classifier, Instances test) throws Exception {
    Instances blind = new Instances(test);
    for (Instance row : blind) {
      row.setClassMissing();
    }
    boolean inBatch =
        classifier instanceof BatchPredictor && ((BatchPredictor) classifier).implementsMoreEfficientBatchPrediction();
    double[][] batch = inBatch ? ((BatchPredictor) classifier).distributionsForInstances(blind) : null;
    int width = test.numClasses();
    double[] recorded = new double[test.size() * width];
    for (int row = 0; row < test.size(); row++) {
      double[] distribution = inBatch ? batch[row] : classifier.distributionForInstance(blind.get(row));
      System.arraycopy(distribution, 0, recorded, row * width, width);
    }
    return recorded;
  }

  /** Adds rows of which only the class, the weight and the probabilities are known. */
  public static void score(Evaluation evaluation, double[] actual, double[] weights, double[] recorded)
      throws Exception {
    Instances header = evaluation.getHeader();
    int width = header.numClasses();
    double[] cells = new double[header.numAttributes()];
    for (int row = 0; row < actual.length; row++) {
      cells[header.classIndex()] = actual[row];
      Instance instance = new DenseInstance(weights[row], cells);
      instance.setDataset(header);
      evaluation.evaluateModelOnceAndRecordPrediction(
          Arrays.copyOfRange(recorded, row * width, (row + 1) * width), instance);
    }
  }
}
