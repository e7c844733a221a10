package pywekamoea;

import java.util.Arrays;
import weka.core.Tag;

/** A learner's parameter, as its Python settings declare it. Python checks the ranges when it trains. */
public final class Parameter {
  public final String flag;
  public final String help;
  public final Tag[] tags;
  final String byDefault;
  private final String kind;
  private final String[] choices;

  public Parameter(String flag, String kind, String byDefault, String help, String... choices) {
    this.flag = flag;
    this.kind = kind;
    this.byDefault = byDefault;
    this.help = help;
    this.choices = choices;
    tags = new Tag[choices.length];
    for (int index = 0; index < choices.length; index++) {
      tags[index] = new Tag(index, choices[index], choices[index], false);
    }
  }

  private String truth(String value) {
    if (!value.matches("(?i)true|yes|1|false|no|0")) {
      throw new IllegalArgumentException("-" + flag + " must be true or false, not " + value);
    }
    return String.valueOf(value.matches("(?i)true|yes|1"));
  }

  /** The value in one spelling: CVParameterSelection may write 3 as 3.0. */
  String normalized(String value) {
    if (value.isEmpty() && byDefault.isEmpty()) {
      return value;
    }
    if (choices.length > 0 && !Arrays.asList(choices).contains(value)) {
      throw new IllegalArgumentException("-" + flag + " must be one of " + Arrays.toString(choices) + ", not " + value);
    }
    if (kind.equals("boolean")) {
      return truth(value);
    }
    if (!kind.equals("whole") && !kind.equals("real")) {
      return value;
    }
    double number;
    try {
      number = Double.parseDouble(value);
    } catch (NumberFormatException notNumber) {
      number = Double.NaN;
    }
    if (number == (long) number) {
      return Long.toString((long) number);
    }
    if (kind.equals("whole") || Double.isNaN(number)) {
      throw new IllegalArgumentException("-" + flag + " must be a " + kind + " number, not " + value);
    }
    return Double.toString(number);
  }
}
