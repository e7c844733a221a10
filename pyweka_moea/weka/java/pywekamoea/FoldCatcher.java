package pywekamoea;

import weka.classifiers.rules.ZeroR;
import weka.core.Instances;
import weka.experiment.CSVResultListener;
import weka.experiment.ClassifierSplitEvaluator;
import weka.experiment.ResultProducer;

/** Keeps one of the splits that a result producer hands to its evaluator, so that folds are Weka's own. */
public final class FoldCatcher extends ClassifierSplitEvaluator {
  private static final long serialVersionUID = 1L;

  public Instances train;
  public Instances test;
  private int foldsToSkip;

  public FoldCatcher(int fold) {
    foldsToSkip = fold - 1;
    setClassifier(new ZeroR());
  }

  @Override
  public Object[] getResult(Instances foldTrain, Instances foldTest) {
    if (foldsToSkip-- == 0) {
      train = foldTrain;
      test = foldTest;
    }
    return new Object[0];
  }

  /** Runs a producer whose split evaluator is this object. */
  public void run(ResultProducer producer, Instances data, int run) throws Exception {
    producer.setInstances(data);
    producer.setResultListener(new CSVResultListener() {
      private static final long serialVersionUID = 1L;

      @Override
      public void acceptResult(ResultProducer source, Object[] key, Object[] result) {}
    });
    producer.doRun(run);
  }
}
