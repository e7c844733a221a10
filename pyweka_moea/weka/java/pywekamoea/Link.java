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
