package pywekamoea;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import weka.core.Instance;
import weka.core.Utils;

/** The chosen model, in the plain fields of Python's Scoring. Classes are numbered as the data declares them. */
final class RuleModel implements Serializable {
  private static final long serialVersionUID = 1L;

  final String text;
  final int numConditions;
  final Condition[][] rules;
  final double[][] outcomes;
  final double[] startingPoints;
  final double sharpness;
  final double offset;
  Link link;
  private Form form;
  /** For each rule with a slope, a condition for each step. */
  private Condition[][] steps;
  /** Of a count: the test that its exposure is not missing. */
  private final Condition exposure;
  /** The least and the greatest number that is predicted, or null. */
  private final double[] bounds;

  RuleModel(DataInputStream in) throws IOException {
    Map<Integer, String[]> knownLabels = new HashMap<>();
    form = Form.valueOf(Messages.readText(in));
    link = Link.valueOf(Messages.readText(in));
    text = Messages.readText(in);
    numConditions = in.readInt();
    startingPoints = Messages.readNumbers(in);
    sharpness = in.readDouble();
    offset = in.readDouble();
    rules = new Condition[in.readInt()][];
    steps = new Condition[rules.length][];
    outcomes = new double[rules.length][];
    for (int rule = 0; rule < rules.length; rule++) {
      outcomes[rule] = Messages.readNumbers(in);
      rules[rule] = readConditions(in, knownLabels);
      Condition[] slope = readConditions(in, knownLabels);
      steps[rule] = slope.length == 0 ? null : slope;
    }
    Condition[] exposures = readConditions(in, knownLabels);
    exposure = exposures.length == 0 ? null : exposures[0];
    double[] ends = Messages.readNumbers(in);
    bounds = ends.length == 0 ? null : ends;
  }

  private static Condition[] readConditions(DataInputStream in, Map<Integer, String[]> knownLabels)
      throws IOException {
    Condition[] conditions = new Condition[in.readInt()];
    for (int index = 0; index < conditions.length; index++) {
      conditions[index] = new Condition(in, knownLabels);
    }
    return conditions;
  }

  /** Each class's probability, or one number. */
  double[] distribution(Instance row) {
    double[] outputs = form.outputs(this, row);
    if (bounds != null) {
      outputs[0] = Math.min(Math.max(outputs[0], bounds[0]), bounds[1]);
    }
    if (exposure != null) {
      outputs[0] *= exposure.holds(row) ? row.value(exposure.attribute) : Utils.missingValue();
    }
    return outputs;
  }

  static int countMet(Condition[] conditions, Instance row) {
    int met = 0;
    for (Condition condition : conditions) {
      met += condition.holds(row) ? 1 : 0;
    }
    return met;
  }

  boolean meets(int rule, Instance row) {
    return countMet(rules[rule], row) == rules[rule].length;
  }

  int stepsReached(int rule, Instance row) {
    return steps[rule] == null ? 1 : countMet(steps[rule], row);
  }

  int[] usedAttributes() {
    return Stream.of(rules, steps, new Condition[][] {{exposure}})
        .flatMap(Arrays::stream)
        .filter(Objects::nonNull)
        .flatMap(Arrays::stream)
        .filter(Objects::nonNull)
        .mapToInt(condition -> condition.attribute)
        .distinct()
        .toArray();
  }

  /** Files before release 0.3 have no link or slopes. Those of 0.1 name no form: lists have no starting points. */
  private Object readResolve() {
    if (form == null) {
      form = startingPoints.length == 0 ? Form.FIRST_MATCH : Form.VOTE;
    }
    if (link == null) {
      link = Link.SOFTMAX;
      steps = new Condition[rules.length][];
    }
    return this;
  }
}
