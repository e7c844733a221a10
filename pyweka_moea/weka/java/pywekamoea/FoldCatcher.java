package pywekamoea;

import weka.classifiers.rules.ZeroR;
import weka.core.Instances;
import weka.experiment.CSVResultListener;
import weka.experiment.ClassifierSplitEvaluator;
import weka.experiment.CrossValidationResultProducer;
import weka.experiment.RandomSplitResultProducer;
import weka.experiment.ResultListener;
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

  public void crossValidate(Instances data, int folds, int run) throws Exception {
    CrossValidationResultProducer producer = new CrossValidationResultProducer() {
      private static final long serialVersionUID = 1L;

      {
        deleteFileOf(m_ResultListener);
      }
    };
    producer.setNumFolds(folds);
    producer.setSplitEvaluator(this);
    run(producer, data, run);
  }

  public void split(Instances data, double percent, int run) throws Exception {
    RandomSplitResultProducer producer = new RandomSplitResultProducer() {
      private static final long serialVersionUID = 1L;

      {
        deleteFileOf(m_ResultListener);
      }
    };
    producer.setTrainPercent(percent);
    producer.setRandomizeData(true);
    producer.setSplitEvaluator(this);
    run(producer, data, run);
  }

  /** Each such listener makes a temporary file, which would outlive a worker that is killed. */
  private static void deleteFileOf(ResultListener listener) {
    ((CSVResultListener) listener).getOutputFile().delete();
  }

  private static void run(ResultProducer producer, Instances data, int run) throws Exception {
    ResultListener deaf = new CSVResultListener() {
      private static final long serialVersionUID = 1L;

      @Override
      public void acceptResult(ResultProducer source, Object[] key, Object[] result) {}
    };
    deleteFileOf(deaf);
    producer.setInstances(data);
    producer.setResultListener(deaf);
    producer.doRun(run);
  }
}
