package pywekamoea;

import weka.core.Utils;

/** How totals of points become a prediction. Files hold these by name, so never rename one. */
enum Link {
  /** A scale of zero gives the highest total all the probability. */
  SOFTMAX {
    @Override
    double[] outputs(double[] totals, double scale, double offset) {
      int winner = Utils.maxIndex(totals);
      double[] odds = new double[totals.length];
      for (int label = 0; scale > 0 && label < totals.length; label++) {
        odds[label] = Math.exp(scale * (totals[label] - totals[winner]));
      }
      odds[winner] = 1;
      Utils.normalize(odds);
      return odds;
    }
  },
  /** Each class's total starts from the cut below it, so that it gives the odds of that class or a higher one. */
  CUMULATIVE {
    @Override
    double[] outputs(double[] totals, double scale, double offset) {
      double[] shares = new double[totals.length];
      double higher = 0;
      for (int label = totals.length - 1; label >= 0; label--) {
        double atLeast = 1 / (1 + Math.exp(-scale * totals[label] - offset));
        shares[label] = atLeast - higher;
        higher = atLeast;
      }
      return shares;
    }
  },
  IDENTITY {
    @Override
    double[] outputs(double[] totals, double scale, double offset) {
      return new double[] {scale * totals[0] + offset};
    }
  },
  EXP {
    @Override
    double[] outputs(double[] totals, double scale, double offset) {
      return new double[] {Math.exp(scale * totals[0] + offset)};
    }
  };

  abstract double[] outputs(double[] totals, double scale, double offset);
}
