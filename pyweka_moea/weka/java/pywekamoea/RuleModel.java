package pywekamoea;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.Serializable;
import weka.core.Instance;

/** The chosen model, in the plain fields of Python's Arithmetic. Classes are numbered as the data declares them. */
final class RuleModel implements Serializable {
  private static final long serialVersionUID = 1L;

  final String text;
  final int numConditions;
  final Condition[][] rules;
  final double[][] outcomes;
  final double[] startingPoints;
  final double sharpness;
  private Form form;

  RuleModel(DataInputStream in) throws IOException {
    form = Form.valueOf(Messages.readText(in));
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
    return form.distribution(this, row);
  }

  int countMet(int rule, Instance row) {
    int met = 0;
    for (Condition condition : rules[rule]) {
      met += condition.holds(row) ? 1 : 0;
    }
    return met;
  }

  boolean meets(int rule, Instance row) {
    return countMet(rule, row) == rules[rule].length;
  }

  /** Files of release 0.1 name no form: their rule lists are the models with no starting points. */
  private Object readResolve() {
    if (form == null) {
      form = startingPoints.length == 0 ? Form.FIRST_MATCH : Form.VOTE;
    }
    return this;
  }
}
