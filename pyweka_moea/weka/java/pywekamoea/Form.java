package pywekamoea;

import weka.core.Instance;

/** How a model's rules combine. Files hold these by name, so never rename one. */
enum Form {
  FIRST_MATCH {
    @Override
    double[] outputs(RuleModel model, Instance row) {
      int rule = 0;
      while (!model.meets(rule, row)) {
        rule++;
      }
      return model.outcomes[rule].clone();
    }
  },
  VOTE {
    @Override
    int term(RuleModel model, int rule, Instance row) {
      return RuleModel.countMet(model.rules[rule], row);
    }
  },
  SUM {
    @Override
    int term(RuleModel model, int rule, Instance row) {
      return model.meets(rule, row) ? model.stepsReached(rule, row) : 0;
    }
  };

  /** How many times the row gets the rule's points. */
  int term(RuleModel model, int rule, Instance row) {
    throw new UnsupportedOperationException(name() + " adds no points");
  }

  double[] outputs(RuleModel model, Instance row) {
    double[] totals = model.startingPoints.clone();
    for (int rule = 0; rule < model.rules.length; rule++) {
      int times = term(model, rule, row);
      for (int label = 0; label < totals.length; label++) {
        totals[label] += times * model.outcomes[rule][label];
      }
    }
    return model.link.outputs(totals, model.sharpness, model.offset);
  }
}
