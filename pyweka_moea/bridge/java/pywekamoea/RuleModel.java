package pywekamoea;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.Serializable;
import weka.core.Instance;
import weka.core.Utils;

/** The chosen model, in plain fields. Classes are numbered as the data declares them. */
final class RuleModel implements Serializable {
  private static final long serialVersionUID = 1L;

  final String text;
  final int numConditions;
  final Condition[][] rules;
  /** For each rule: its class probabilities in a rule list, or the points that one met condition gives. */
  private final double[][] outcomes;
  /** Each class's points before any vote; empty for a rule list. */
  private final double[] startingPoints;
  /** Log-odds for each point of lead; zero gives hard predictions. */
  private final double sharpness;

  RuleModel(DataInputStream in) throws IOException {
    text = Messages.readText(in);
    numConditions = in.readInt();
    startingPoints = Messages.readNumbers(in);
    sharpness = in.readDouble();
    rules = new Condition[in.readInt()][];
    outcomes = new double[rules.length][];
    for (int rule = 0; rule < rules.length; rule++) {
      outcomes[rule] = Messages.readNumbers(in);
      rules[rule] = new Condition[in.readInt()];
      for (int index = 0; index < rules[rule].length; index++) {
        rules[rule][index] = new Condition(in);
      }
    }
  }

  double[] distribution(Instance row) {
    return startingPoints.length == 0 ? firstMatch(row) : vote(row);
  }

  private int countMet(int rule, Instance row) {
    int met = 0;
    for (Condition condition : rules[rule]) {
      met += condition.holds(row) ? 1 : 0;
    }
    return met;
  }

  private double[] firstMatch(Instance row) {
    int rule = 0;
    while (countMet(rule, row) < rules[rule].length) {
      rule++;
    }
    return outcomes[rule].clone();
  }

  private double[] vote(Instance row) {
    double[] scores = startingPoints.clone();
    for (int rule = 0; rule < rules.length; rule++) {
      scores[Utils.maxIndex(outcomes[rule])] += countMet(rule, row);
    }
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
