package pywekamoea;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.TreeMap;
import weka.classifiers.RandomizableClassifier;
import weka.core.AdditionalMeasureProducer;
import weka.core.Capabilities;
import weka.core.Capabilities.Capability;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.Option;
import weka.core.Utils;
import weka.core.WeightedInstancesHandler;
import weka.core.WekaException;
import weka.gui.ProgrammaticProperty;

/** Trains in Python and predicts in Java. Each learner's subclass is generated from its Python parameters. */
public abstract class PythonTrainedClassifier extends RandomizableClassifier
    implements WeightedInstancesHandler, AdditionalMeasureProducer {
  private static final long serialVersionUID = 1L;

  /** Options are kept by name, so that a saved model opens in a release that has more of them. */
  private final TreeMap<String, String> given = new TreeMap<>();
  private RuleModel model;
  /** It prints below the model, and is no part of it, so it must not count in the serialized size. */
  private transient String frontTable;

  protected abstract Parameter[] parameters();

  protected String valueOf(Parameter parameter) {
    return given.getOrDefault(parameter.flag, parameter.byDefault);
  }

  protected void assign(Parameter parameter, String value) {
    String normalized = parameter.normalized(value);
    if (normalized.equals(parameter.byDefault)) {
      given.remove(parameter.flag);
    } else {
      given.put(parameter.flag, normalized);
    }
  }

  @Override
  public Enumeration<Option> listOptions() {
    List<Option> options = new ArrayList<>();
    for (Parameter parameter : parameters()) {
      String help = "\t" + parameter.help + "\n\t(default " + (parameter.byDefault.isEmpty() ? "none" : parameter.byDefault) + ")";
      options.add(new Option(help, parameter.flag, 1, "-" + parameter.flag + " <value>"));
    }
    options.addAll(Collections.list(super.listOptions()));
    options.removeIf(option -> option.name().equals("num-decimal-places"));
    return Collections.enumeration(options);
  }

  @Override
  public void setOptions(String[] options) throws Exception {
    for (Parameter parameter : parameters()) {
      String value = Utils.getOption(parameter.flag, options);
      assign(parameter, value.isEmpty() ? parameter.byDefault : value);
    }
    super.setOptions(options);
    Utils.checkForRemainingOptions(options);
  }

  /** The annotation keeps it out of the Explorer's editor. */
  @Override
  @ProgrammaticProperty
  public void setNumDecimalPlaces(int places) {
    if (places != NUM_DECIMAL_PLACES_DEFAULT) {
      throw new IllegalArgumentException(
          "-num-decimal-places does not apply: the printed numbers are the model, and are never rounded");
    }
  }

  private List<String> learnerOptions() {
    List<String> options = new ArrayList<>();
    for (Parameter parameter : parameters()) {
      if (!valueOf(parameter).isEmpty()) {
        Collections.addAll(options, "-" + parameter.flag, valueOf(parameter));
      }
    }
    return options;
  }

  @Override
  public String[] getOptions() {
    List<String> options = learnerOptions();
    Collections.addAll(options, super.getOptions());
    return options.toArray(new String[0]);
  }

  @Override
  public Capabilities getCapabilities() {
    Capabilities capabilities = super.getCapabilities();
    capabilities.disableAll();
    for (Capability capability : Arrays.asList(Capability.NOMINAL_ATTRIBUTES, Capability.NUMERIC_ATTRIBUTES,
        Capability.DATE_ATTRIBUTES, Capability.STRING_ATTRIBUTES, Capability.MISSING_VALUES, Capability.NOMINAL_CLASS,
        Capability.UNARY_CLASS, Capability.MISSING_CLASS_VALUES)) {
      capabilities.enable(capability);
    }
    if (Arrays.stream(parameters()).anyMatch(parameter -> parameter.flag.equals("family"))) {
      capabilities.enable(Capability.NUMERIC_CLASS);
    }
    return capabilities;
  }

  @Override
  public void buildClassifier(Instances data) throws Exception {
    getCapabilities().testWithFail(data);
    model = null;
    List<String> options = learnerOptions();
    Collections.addAll(options, "-S", Integer.toString(getSeed()));
    String[] words = options.toArray(new String[0]);
    long start = System.nanoTime();
    install(Trainers.current().train(Messages.request(getClass().getName(), words, data)));
    if (getDebug()) {
      System.err.printf("%s %s: %d rules and %d conditions from %d rows, in %.2f s%n", getClass().getSimpleName(),
          Utils.joinOptions(words), model.rules.length, model.numConditions, data.size(),
          (System.nanoTime() - start) / 1e9);
    }
  }

  /** Takes a trainer's reply: a model, or the message of what went wrong. */
  public void install(byte[] reply) throws IOException, WekaException {
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(reply));
    String failure = Messages.readText(in);
    if (!failure.isEmpty()) {
      throw new WekaException(failure);
    }
    frontTable = Messages.readText(in);
    model = new RuleModel(in);
  }

  private RuleModel trained() {
    if (model == null) {
      throw new IllegalStateException(toString());
    }
    return model;
  }

  @Override
  public double[] distributionForInstance(Instance row) {
    return trained().distribution(row);
  }

  /** The positions of the attributes that a prediction needs. */
  public int[] usedAttributes() {
    return trained().usedAttributes();
  }

  @Override
  public Enumeration<String> enumerateMeasures() {
    return Collections.enumeration(Arrays.asList("measureNumRules", "measureNumConditions"));
  }

  @Override
  public double getMeasure(String name) {
    if (name.equalsIgnoreCase("measureNumRules")) {
      return trained().rules.length;
    }
    if (name.equalsIgnoreCase("measureNumConditions")) {
      return trained().numConditions;
    }
    throw new IllegalArgumentException(name + " is not a measure of " + getClass().getSimpleName());
  }

  @Override
  public String toString() {
    if (model == null) {
      return getClass().getSimpleName() + ": no model built yet.";
    }
    return model.text + (frontTable == null || frontTable.isEmpty() ? "\n" : "\n\n" + frontTable + "\n");
  }
}
