package pywekamoea;

import weka.classifiers.Classifier;
import weka.experiment.ClassifierSplitEvaluator;

/** The Experimenter's evaluator, showing the classifier that it last trained. */
public final class OpenEvaluator extends ClassifierSplitEvaluator {
  private static final long serialVersionUID = 1L;

  public Classifier fitted() {
    return m_Classifier;
  }
}
