package pywekamoea;

import weka.core.Instance;
import weka.core.Utils;

/** How a model's rules combine. Files hold these by name, so never rename one. */
enum Form {
  FIRST_MATCH {
    @Override
    double[] distribution(RuleModel model, Instance row) {
      int rule = 0;
      while (!model.meets(rule, row)) {
        rule++;
      }
      return model.outcomes[rule].clone();
    }
  },
  VOTE {
    @Override
    double[] distribution(RuleModel model, Instance row) {
      double[] scores = model.startingPoints.clone();
      for (int rule = 0; rule < model.rules.length; rule++) {
        add(scores, model.outcomes[rule], model.countMet(rule, row));
      }
      return softmax(scores, model.sharpness);
    }
  },
  SUM {
    @Override
    double[] distribution(RuleModel model, Instance row) {
      double[] scores = model.startingPoints.clone();
      for (int rule = 0; rule < model.rules.length; rule++) {
        add(scores, model.outcomes[rule], model.meets(rule, row) ? 1 : 0);
      }
      return softmax(scores, model.sharpness);
    }
  };

  abstract double[] distribution(RuleModel model, Instance row);

  static void add(double[] scores, double[] points, int times) {
    for (int label = 0; label < scores.length; label++) {
      scores[label] += times * points[label];
    }
  }

  /** A sharpness of zero gives the highest score all the probability. */
  static double[] softmax(double[] scores, double sharpness) {
    int winner = Utils.maxIndex(scores);
    double[] odds = new double[scores.length];
    for (int label = 0; sharpness > 0 && label < scores.length; label++) {
      odds[label] = Math.exp(sharpness * (scores[label] - scores[winner]));
    }
    odds[winner] = 1;
    Utils.normalize(odds);
    return odds;
  }
}
